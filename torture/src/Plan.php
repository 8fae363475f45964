<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;

use function SLock\Testing\now;

/** What every process of one run needs to know. */
final class Plan
{
    /** See Role for who takes which. */
    public const NAMES = ['slow', 'a', 'b', 'c', 'x', 'y', 'z', 'semaphore', 'long', 'long-semaphore', 'detached', 'forced'];
    public const SLOW = 0;
    public const SEMAPHORE = 7;
    public const LONG = 8;
    public const LONG_SEMAPHORE = 9;
    public const DETACHED = 10;
    public const FORCED = 11;

    /** The quick names. Holders of the last three ask for no fence and keep no counter, as most programs do. */
    public const QUICK = [1, 2, 3, 4, 5, 6];
    public const UNFENCED = [4, 5, 6];

    public readonly Scenario $scenario;

    /**
     * @param non-empty-list<string> $dsns Routes to the same back end, shared out among the workers. The second is for the remote ones.
     * @param ?int $storePort The Redis that keeps the counters behind a fence. Null: plain files.
     */
    public function __construct(
        public readonly Order $order,
        public readonly array $dsns,
        public readonly ?int $storePort,
    ) {
        $this->scenario = $order->scenario;
    }

    public function history(): History
    {
        return new History("{$this->order->dir}/history");
    }

    public function lock(?Settings $settings = null): \SLock
    {
        $dsn = $settings->dsn ?? $this->dsns[0];
        $arguments = [str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn, null, $settings->lease ?? $this->scenario->lease(), $this->scenario->renews()];

        return match (true) {
            $this->order->library === Library::Symfony => new SymfonyLock($dsn),
            $this->order->library === Library::Laravel => new LaravelLock($dsn),
            $this->order->defect === null => new \SLock(...$arguments),
            default => (new BrokenLock(...$arguments))->with($this->order->defect),
        };
    }

    /** Whether the workers differ in their settings, and also detach and force holds. */
    public function isMixed(): bool
    {
        return $this->scenario->isRedis() && $this->order->library === Library::SLock;
    }

    /** @param 'shared'|'limit'|'fences'|'listing' $feature */
    public function has(string $feature): bool
    {
        return Backend::has($feature) && $this->order->library->has($feature);
    }

    /** Keeps a line of explanation that the history has no room for. */
    public function note(string $text): void
    {
        file_put_contents("{$this->order->dir}/notes", sprintf("%.6f %d %s\n", now(), posix_getpid(), $text), FILE_APPEND);
    }
}
