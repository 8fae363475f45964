<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * `slock list` and `slock release`.
 *
 * Without --prefix they reach every application's locks: those under slock.prefix by name, and the others by prefix and
 * name together.
 *
 * @phpstan-import-type Lock from \SLock
 */
final class Locks
{
    /** @param \SLock $unprefixed On the same back end, with an empty prefix. */
    public function __construct(
        private readonly Arguments $arguments,
        private readonly \SLock $locker,
        private readonly \SLock $unprefixed,
    ) {}

    public function list(Source $source): int
    {
        $name = $this->arguments->operands(0, 1)[0] ?? null;
        if (!$this->arguments->has('json')) {
            $source->tell();
        }
        $locks = $name === null ? $this->all() : array_values(array_filter([$this->lockerOf($name)->inspect($name)]));
        echo $this->arguments->has('json') ? Text::json($locks) : Text::lines(Listing::table($locks));

        return $name !== null && $locks === [] ? Failure::NOT_HELD : 0;
    }

    public function release(): int
    {
        $all = $this->arguments->has('all');
        $name = $this->arguments->operands((int) !$all, (int) !$all)[0] ?? null;
        if (!$this->arguments->has('force')) {
            throw Failure::usage('Releasing a lock does not stop its holder, so two may run at once. Add --force to do it anyway.');
        }
        if ($name === null) {
            return $this->releaseAll();
        }
        $released = $this->lockerOf($name)->forceRelease($name);
        if ($this->arguments->has('json')) {
            echo Text::json(['mutex' => $name, 'released' => $released]);
        }

        return $released ? 0 : throw new Failure("'{$name}' is not held.", Failure::NOT_HELD);
    }

    private function releaseAll(): int
    {
        if (!$this->arguments->has('prefix')) {
            throw Failure::usage("--all needs --prefix, to say whose locks to end. --prefix= is every application's.");
        }
        $released = array_values(array_filter(array_column($this->locker->locks(), 'mutex'), $this->locker->forceRelease(...)));
        echo $this->arguments->has('json') ? Text::json(['released' => $released]) : 'Released ' . count($released) . ".\n";

        return 0;
    }

    /** @return list<Lock> */
    private function all(): array
    {
        if ($this->arguments->has('prefix')) {
            return $this->locker->locks();
        }
        try {
            $locks = $this->unprefixed->locks();
        } catch (\SLock\BackendException) {
            // A Redis user may be allowed only the keys under its prefix. An outage throws again.
            return $this->locker->locks();
        }
        $prefix = (string) ini_get('slock.prefix');

        return array_map(static function (array $lock) use ($prefix): array {
            $name = substr((string) $lock['mutex'], strlen($prefix));

            return $name !== '' && str_starts_with((string) $lock['mutex'], $prefix) ? [...$lock, 'mutex' => $name] : $lock;
        }, $locks);
    }

    /** The one under which that name is held, if it is. */
    private function lockerOf(string $name): \SLock
    {
        if ($this->arguments->has('prefix') || $this->locker->inspect($name) !== null) {
            return $this->locker;
        }
        try {
            // Any other key of a Redis looks like a holder of unknown age.
            return isset($this->unprefixed->inspect($name)['holders'][0]['age']) ? $this->unprefixed : $this->locker;
        } catch (\SLock\BackendException) {
            return $this->locker;
        }
    }
}
