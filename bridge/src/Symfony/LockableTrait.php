<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Symfony\Component\Console\Exception\LogicException;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\LockInterface;
use Symfony\Component\Lock\Store\FlockStore;
use Symfony\Component\Lock\Store\SemaphoreStore;

/**
 * What the bundle loads in place of Symfony's LockableTrait before Console 7.1: the same methods, on the bundle's store.
 *
 * @require-extends \Symfony\Component\Console\Command\Command
 */
trait LockableTrait
{
    private ?LockInterface $lock = null;

    /** Null only in a command that runs outside the application, as in a unit test. That locks where Symfony's trait does. */
    private ?LockFactory $slockFactory = null;

    private function lock(?string $name = null, bool $blocking = false): bool
    {
        if ($this->lock !== null) {
            throw new LogicException('A lock is already in place.');
        }
        $this->slockFactory ??= new LockFactory(SemaphoreStore::isSupported() ? new SemaphoreStore() : new FlockStore());
        $lock = $this->slockFactory->createLock($name ?: (string) $this->getName());
        $this->lock = $lock->acquire($blocking) ? $lock : null;

        return $this->lock !== null;
    }

    private function release(): void
    {
        $this->lock?->release();
        $this->lock = null;
    }
}
