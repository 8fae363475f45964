<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

use Doctrine\DBAL\Driver as DriverInterface;
use Doctrine\DBAL\Driver\Connection;
use Doctrine\DBAL\Driver\Middleware\AbstractDriverMiddleware;
use SLock\Bridge\KeptLocks;

/** @internal */
final class Driver extends AbstractDriverMiddleware
{
    public function __construct(
        DriverInterface $driver,
        private readonly KeptLocks $kept,
    ) {
        parent::__construct($driver);
    }

    public function connect(#[\SensitiveParameter] array $params): Connection
    {
        $connection = parent::connect($params);
        $isDbal4 = (new \ReflectionMethod(Connection::class, 'commit'))->hasReturnType();

        return $isDbal4 ? new Dbal4Connection($connection, $this->kept) : new Dbal3Connection($connection, $this->kept);
    }
}
