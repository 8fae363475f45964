<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

use Doctrine\DBAL\Driver\Connection;
use Doctrine\DBAL\Driver\Middleware\AbstractConnectionMiddleware;
use SLock\Bridge\KeptLocks;

/**
 * Its two subclasses differ only in the return types that their version of DBAL wants.
 *
 * @internal
 */
abstract class ReportingConnection extends AbstractConnectionMiddleware
{
    public function __construct(
        Connection $connection,
        private readonly KeptLocks $kept,
    ) {
        parent::__construct($connection);
    }

    /** Closing a connection rolls its transaction back. */
    public function __destruct()
    {
        $this->kept->ended($this);
    }

    protected function begin(): bool
    {
        $began = parent::beginTransaction() !== false;
        $this->kept->began($this);

        return $began;
    }

    /** A transaction whose commit fails is over too. */
    protected function end(bool $commit): bool
    {
        try {
            return ($commit ? parent::commit() : parent::rollBack()) !== false;
        } finally {
            $this->kept->ended($this);
        }
    }
}
