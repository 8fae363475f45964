<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/**
 * Takes a real lock, waits for it, hands it over and sees it renewed. The waiter is a fiber, since a request can't fork.
 *
 * @internal
 */
final class Trial
{
    /** It outlasts a grace period on Redis. */
    private const TIMEOUT = 8.0;
    private const TTL = 1.5;

    /** How often the waiter runs while the lock is held. */
    private const LEAST_TURNS = 5;

    private readonly string $name;
    private bool $isReleased = false;

    /** What is being tried, as the subject of a sentence. */
    private string $step = 'Taking a lock';

    /** @param string|list<string>|null $dsn */
    public function __construct(
        #[\SensitiveParameter]
        private readonly string|array|null $dsn,
        private readonly ?string $prefix,
    ) {
        $this->name = 'slock:doctor:' . bin2hex(random_bytes(8));
    }

    public function run(): Finding
    {
        try {
            return Finding::ok('locking', $this->tryAll());
        } catch (\SLock\Exception|\UnexpectedValueException|\ValueError $error) {
            return Finding::failure('locking', "{$this->step} failed. {$error->getMessage()}", null);
        }
    }

    private function tryAll(): string
    {
        $holder = $this->locker(null);
        $backend = $holder->effectiveSettings()['backend'];
        $isRedis = in_array($backend, ['redis', 'redlock'], true);
        $holder->lock($this->name);
        self::expect($holder->inspect($this->name) !== null, 'The back end shows the name as free.');
        if ($isRedis) {
            $this->step = 'Renewing a lease';
            $this->awaitRenewal($holder);
        }
        $this->handOver($holder, showsWaiters: $isRedis || $backend === 'shm');

        return $isRedis ? 'A lock, a renewal, a wait and a hand-over worked.' : 'A lock, a wait and a hand-over worked. This back end needs no renewal.';
    }

    /** A renewal shows as a rise of the lease on the server. */
    private function awaitRenewal(\SLock $holder): void
    {
        [$least, $deadline] = [INF, self::deadline()];
        do {
            self::pause($deadline, 'The lease was not renewed.');
            $left = $holder->inspect($this->name)['holders'][0]['remaining'] ?? throw new \UnexpectedValueException('The lease ran out.');
            $least = min($least, $left);
        } while ($left < ($least + 0.1));
    }

    private function handOver(\SLock $holder, bool $showsWaiters): void
    {
        $this->step = 'Waiting for a lock';
        $waiter = new \Fiber(function (): void {
            $this->locker(\Fiber::suspend(...))->synchronized($this->name, function (): void {
                self::expect($this->isReleased, 'A second caller was granted the lock while it was held.');
            });
        });
        $waiter->start();
        $deadline = self::deadline();
        for ($turn = 0; $turn < self::LEAST_TURNS || $showsWaiters && ($holder->inspect($this->name)['waiters'] ?? []) === []; $turn++) {
            self::pause($deadline, 'The waiter did not join the queue.');
            $waiter->resume();
        }

        $this->step = 'Handing a lock over';
        $this->isReleased = $holder->release($this->name);
        while (!$waiter->isTerminated()) {
            self::pause($deadline, 'The waiter did not get it.');
            $waiter->resume();
        }
        self::expect($holder->inspect($this->name) === null, 'The name is still held after its release.');
    }

    /** The application's limits on holds and waiters would end the trial, so it has none. */
    private function locker(?\Closure $sleep): \SLock
    {
        return new \SLock($this->dsn, self::TIMEOUT, self::TTL, prefix: $this->prefix, sleep: $sleep, maxHold: INF, maxWaiters: PHP_INT_MAX);
    }

    private static function deadline(): float
    {
        return hrtime(true) + (self::TIMEOUT * 1e9);
    }

    private static function pause(float $deadline, string $ifTooLate): void
    {
        self::expect(hrtime(true) < $deadline, $ifTooLate);
        usleep(10_000);
    }

    private static function expect(bool $fact, string $otherwise): void
    {
        if (!$fact) {
            throw new \UnexpectedValueException($otherwise);
        }
    }
}
