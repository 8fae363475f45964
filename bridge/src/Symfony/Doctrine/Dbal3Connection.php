<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

/** @internal */
final class Dbal3Connection extends ReportingConnection
{
    public function beginTransaction(): bool
    {
        return $this->begin();
    }

    public function commit(): bool
    {
        return $this->end(commit: true);
    }

    public function rollBack(): bool
    {
        return $this->end(commit: false);
    }
}
