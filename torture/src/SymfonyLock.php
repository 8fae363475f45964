<?php

declare(strict_types=1);

namespace SLock\Torture;

use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Lock;
use Symfony\Component\Lock\Store\RedisStore;

/** Symfony's Lock on its RedisStore. */
final class SymfonyLock extends FrameworkLock
{
    protected function acquire(\Redis|\RedisCluster $redis, string $key, bool $shared): ?\Closure
    {
        require_once 'Symfony/Component/Lock/autoload.php';
        $lock = new Lock(new Key($key), new RedisStore($redis, self::TTL), autoRelease: false);
        $acquired = $shared ? $lock->acquireRead() : $lock->acquire();
        $release = static function () use ($lock): bool {
            $stood = $lock->isAcquired();
            $lock->release();

            return $stood;
        };

        return $acquired ? $release : null;
    }

    protected function interval(): float
    {
        return 0.1;
    }
}
