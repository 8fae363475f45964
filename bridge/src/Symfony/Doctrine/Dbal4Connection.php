<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

/**
 * @internal
 * @mago-expect analysis:docblock-type-mismatch(3),missing-return-statement(3) It is analyzed against DBAL 3.
 */
final class Dbal4Connection extends ReportingConnection
{
    public function beginTransaction(): void
    {
        $this->begin();
    }

    public function commit(): void
    {
        $this->end(commit: true);
    }

    public function rollBack(): void
    {
        $this->end(commit: false);
    }
}
