<?php

declare(strict_types=1);

namespace SLock\Examples;

function execute(\PDO $db, string $sql, int|string ...$values): \PDOStatement
{
    $statement = $db->prepare($sql) ?: throw new \PDOException("Cannot prepare {$sql}");
    $statement->execute($values);

    return $statement;
}
