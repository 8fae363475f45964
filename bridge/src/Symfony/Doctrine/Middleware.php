<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

use Doctrine\DBAL\Driver as DriverInterface;
use Doctrine\DBAL\Driver\Middleware as MiddlewareInterface;
use SLock\Bridge\KeptLocks;

/**
 * Reports when a connection's outermost transaction begins and ends. Nested ones never reach a driver.
 *
 * @internal
 */
final class Middleware implements MiddlewareInterface
{
    public function __construct(
        private readonly KeptLocks $kept,
    ) {}

    public function wrap(DriverInterface $driver): DriverInterface
    {
        return new Driver($driver, $this->kept);
    }
}
