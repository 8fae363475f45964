<?php

declare(strict_types=1);

namespace SLock\Bench\Sweep;

use Illuminate\Cache\ArrayStore;
use SLock\Bridge\Laravel;
use SLock\Bridge\Symfony;
use SLock\Testing\Php;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Lock;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\LockInterface;

/**
 * Every public operation of each API, in the order to time them: the first takes the held names and the last frees them.
 *
 * In a label, "per name" divides the time by the names held, and ", once" marks what cannot be repeated.
 */
final class Operations
{
    /**
     * @param string|list<string> $dsn
     * @param list<string> $held
     */
    private function __construct(
        private readonly string|array $dsn,
        private readonly array $held,
        private readonly string $free,
        private readonly string $spare,
    ) {}

    /**
     * @param string|list<string> $dsn
     * @param list<string> $held
     * @param string $free A name that is not held, and so is $spare.
     * @return array<string, \Closure>
     */
    public static function of(string $api, string|array $dsn, array $held, string $free, string $spare): array
    {
        $operations = new self($dsn, $held, $free, $spare);
        require_once dirname(__DIR__, 3) . '/bridge/autoload.php';

        return match ($api) {
            'symfony' => $operations->symfony(),
            'laravel' => $operations->laravel(),
            'command' => $operations->command(),
            default => $operations->extension(),
        };
    }

    /** Runs bin/slock. Status 1 only says that a name is not held. */
    public static function slock(string $dsn, string $verb, string ...$arguments): void
    {
        $words = [...Php::command(['memory_limit' => '-1']), dirname(__DIR__, 3) . '/bin/slock', $verb, "--dsn={$dsn}", ...$arguments];
        [$errors, $status] = [[], 0];
        exec(implode(' ', array_map(escapeshellarg(...), $words)) . ' 2>&1 >/dev/null', $errors, $status);
        if ($status > 1) {
            throw new \RuntimeException("slock {$verb} ended with status {$status}: " . implode(' ', $errors));
        }
    }

    /** @return array<string, \Closure> */
    private function extension(): array
    {
        [$dsn, $held, $free, $spare] = [$this->dsn, $this->held, $this->free, $this->spare];
        [$lock, $other, $mine, $turn] = [new \SLock($dsn), new \SLock($dsn), $held[intdiv(count($held), 2)], 0];

        return [
            'lock, per name, once' => static fn(): array => array_map($lock->lock(...), $held),
            'lock, release' => static fn(): bool => $lock->release($lock->lock($free)),
            'release the oldest, lock' => static function () use ($lock, $held, &$turn): void {
                $lock->release($name = $held[$turn++ % count($held)]);
                $lock->lock($name);
            },
            'new, lock, destructor' => static function () use ($dsn, $free): void {
                $brief = new \SLock($dsn);
                $brief->lock($free);
            },
            'tryLock, release' => static fn(): bool => $lock->tryLock($free) && $lock->release($free),
            'tryLock of a busy name' => static fn(): bool => $other->tryLock($mine),
            'lockShared, release' => static fn(): bool => $lock->release($lock->lockShared($free)),
            'tryLockShared with a limit, release' => static fn(): bool => $lock->tryLockShared($free, 3) && $lock->release($free),
            'lockAll of 2, clean' => static fn(): array => [$other->lockAll([$free, $spare]), $other->clean()],
            'synchronized' => static fn(): mixed => $lock->synchronized($free, time(...)),
            'release of a free name' => static fn(): bool => $lock->release($free),
            'holds' => static fn(): bool => $lock->holds($mine),
            'remaining' => static fn(): ?float => $lock->remaining($mine),
            'extend' => static fn() => $lock->extend($mine),
            'synchronized, fence' => static fn(): int => $lock->synchronized($free, static fn(): int => $lock->fence($free)),
            'detach, adopt' => static fn(): bool => $lock->adopt($mine, $lock->detach($mine, 5)),
            'inspect' => static fn(): ?array => $other->inspect($mine),
            'locks, per name' => $other->locks(...),
            'lock, detach, forceRelease' => static fn(): array => [$other->detach($other->lock($spare), 5), $other->forceRelease($spare)],
            'clean of another object' => $other->clean(...),
            'stats' => \SLock::stats(...),
            'metrics' => \SLock::metrics(...),
            'trace' => static fn() => \SLock::trace('request-1'),
            'clean, per name, once' => $lock->clean(...),
            'lockAll, per name, once' => static fn() => $lock->lockAll($held),
            'releaseAll, per name, once' => \SLock::releaseAll(...),
        ];
    }

    /** @return array<string, \Closure> */
    private function symfony(): array
    {
        require_once 'Symfony/Component/Lock/autoload.php';
        $store = new Symfony\SLockStore($this->dsn);
        $factory = new LockFactory($store);
        $locks = array_map($factory->createLock(...), $this->held);

        return [
            'acquire, per name, once' => static fn(): array => array_map(static fn(LockInterface $lock): bool => $lock->acquire(), $locks),
            'createLock, acquire, destructor' => fn(): bool => $factory->createLock($this->free)->acquire(true),
            'new Lock, acquireRead, destructor' => fn(): bool => (new Lock(new Key($this->free), $store, 300))->acquireRead(true),
            'acquire of a busy name' => fn(): bool => $factory->createLock($this->held[0])->acquire(),
            'refresh' => $locks[0]->refresh(...),
            'isAcquired' => $locks[0]->isAcquired(...),
            'release, per name, once' => static fn(): array => array_map(static fn(LockInterface $lock) => $lock->release(), $locks),
        ];
    }

    /** @return array<string, \Closure> */
    private function laravel(): array
    {
        require_once 'Illuminate/Cache/autoload.php';
        $store = new Laravel\SLockStore(new ArrayStore(), $this->dsn);
        $locks = array_map(static fn(string $name): Laravel\Lock => $store->lock($name, 60), $this->held);

        return [
            'acquire, per name, once' => static fn(): array => array_map(static fn(Laravel\Lock $lock): bool => $lock->acquire(), $locks),
            'get' => fn(): mixed => $store->lock($this->free, 60)->get(time(...)),
            'block' => fn(): mixed => $store->lock($this->free, 60)->block(5, time(...)),
            'get of a busy name' => fn(): mixed => $store->lock($this->held[0], 60)->get(),
            'refresh' => $locks[0]->refresh(...),
            'acquire, restoreLock, release' => fn(): bool => $store->lock($this->free, 60, 'job')->acquire() && $store->restoreLock($this->free, 'job')->release(),
            'forceRelease' => fn() => $store->lock($this->free)->forceRelease(),
            'release, per name, once' => static fn(): array => array_map(static fn(Laravel\Lock $lock): bool => $lock->release(), $locks),
        ];
    }

    /** @return array<string, \Closure> */
    private function command(): array
    {
        $lock = new \SLock($this->dsn);
        $dsn = implode(' ', (array) $this->dsn);

        return [
            'lockAll, per name, once' => fn() => $lock->lockAll($this->held),
            'slock run' => fn() => self::slock($dsn, 'run', $this->free, '--', 'true'),
            'slock list NAME' => fn() => self::slock($dsn, 'list', $this->held[0]),
            'slock list, per name' => static fn() => self::slock($dsn, 'list'),
            'slock release --force' => fn() => self::slock($dsn, 'release', '--force', $this->free),
            'slock metrics' => static fn() => self::slock($dsn, 'metrics'),
            'slock top, per name' => static fn() => self::slock($dsn, 'top', '--count=1', '--interval=0.1'),
            'clean, per name, once' => $lock->clean(...),
        ];
    }
}
