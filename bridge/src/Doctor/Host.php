<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

use SLock\Internal\Examiner;

/**
 * Compares where one object locks with where the host's processes do.
 *
 * @internal
 */
final class Host
{
    /** For how many seconds the locks of a process that has ended are pointed out. */
    private const MEMORY = 3600;

    /** @var array{place: string, application: string, prefix: string, dsn: string} */
    private readonly array $here;

    private readonly bool $isVisible;

    /** @var array<Announcement> All but this process's own of this place. */
    private readonly array $announcements;

    /**
     * @param bool $isFromSettings Whether the object's DSN is slock.dsn.
     * @param array<array-key, string> $allowed The DSN of each place that is used on purpose.
     */
    public function __construct(
        Examiner $examiner,
        private readonly bool $isFromSettings,
        private readonly array $allowed = [],
    ) {
        $this->here = $examiner->whereabouts();
        $all = Announcement::all();
        $this->isVisible = $all !== null;
        $this->announcements = array_filter($all ?? [], fn(Announcement $one): bool => $one->pid !== getmypid() || !$this->isHere($one));
    }

    /** @return list<Group> */
    public function others(): array
    {
        return $this->groups($this->announcements);
    }

    /** @return list<Finding> */
    public function findings(): array
    {
        if (!$this->isVisible) {
            return [Finding::warning('agreement', "This process can't read /proc, and so can't see where others lock.", 'Run slock doctor from a shell too.')];
        }
        $findings = [...array_map($this->disagreement(...), $this->groups($this->strays())), ...$this->otherPrefixes(), ...$this->endedProcesses()];
        $message = array_filter($this->announcements, $this->isHere(...)) === []
            ? 'No other running process has locked with this prefix yet, so there is nothing to compare.'
            : 'The running processes with this prefix agree.';

        return $findings ?: [Finding::ok('agreement', $message)];
    }

    /** How many of the host's processes may lock here at once. An FPM pool counts with all the workers that it may have. */
    public function workers(): int
    {
        [$seen, $sizes] = [[], []];
        foreach (array_unique([(int) getmypid(), ...array_column(array_filter($this->announcements, $this->isHere(...)), 'pid')]) as $pid) {
            $pool = FpmPool::of($pid);
            $key = $pool === null ? $pid : "{$pool->master} {$pool->name}";
            $seen[$key] = ($seen[$key] ?? 0) + 1;
            $sizes[$key] ??= $pool?->size() ?? 0;
        }

        return array_sum(array_map(static fn(int $count, int $size): int => max($count, $size), $seen, $sizes));
    }

    private function isHere(Announcement $one): bool
    {
        return $one->place === $this->here['place'];
    }

    /**
     * Those with this prefix in another place. A process that locks here as well uses two back ends on purpose, unless
     * it is the two values of slock.dsn that differ.
     *
     * @return array<Announcement>
     */
    private function strays(): array
    {
        $alsoHere = array_column(array_filter($this->announcements, $this->isHere(...)), 'process');
        $isIntended = fn(Announcement $one): bool => isset($this->allowed[$one->place])
            || ($one->pid === getmypid() || in_array($one->process, $alsoHere, true)) && !($one->isFromSettings && $this->isFromSettings);

        return array_filter(
            $this->announcements,
            fn(Announcement $one): bool => $one->application === $this->here['application'] && !$this->isHere($one) && !$isIntended($one),
        );
    }

    private function disagreement(Group $group): Finding
    {
        if ($group->dsn === $this->here['dsn'] && $group->prefix === $this->here['prefix']) {
            return Finding::failure(
                'agreement',
                "{$group} That path leads to another folder there, as with a /dev/shm of its own, so neither side keeps the other out.",
                'Mount one folder for both and name it in slock.dsn, or use Redis. If they are two applications, give each its own slock.prefix.',
            );
        }

        return Finding::failure(
            'agreement',
            "{$group} This process locks on {$this->here['dsn']}, so neither side keeps the other out.",
            'Give FPM and the CLI the same slock.dsn or SLOCK_DSN. If they are two applications, give each its own slock.prefix.',
        );
    }

    /** @return list<Finding> A warning if this process is alone with its prefix. */
    private function otherPrefixes(): array
    {
        if ($this->announcements === [] || in_array($this->here['application'], array_column($this->announcements, 'application'), true)) {
            return [];
        }
        $places = array_map(static fn(Group $group): string => "\"{$group->prefix}\" on {$group->dsn}", $this->others());
        $some = implode(', ', array_slice($places, 0, 3)) . (count($places) > 3 ? ', ...' : '');

        return [Finding::warning(
            'agreement',
            "No other running process has the prefix \"{$this->here['prefix']}\". This host's others use {$some}.",
            'If one of them is this application, give FPM and the CLI the same slock.prefix and slock.dsn.',
        )];
    }

    /** @return list<Finding> From the statistics, which outlast a cron job but know only the kind of its back end. */
    private function endedProcesses(): array
    {
        $explained = array_map(self::family(...), [$this->here['dsn'], ...$this->allowed, ...array_column($this->announcements, 'dsn')]);
        $ages = [];
        foreach (Examiner::lastUses() as ['backend' => $backend, 'pattern' => $pattern, 'age' => $age]) {
            if ($age < self::MEMORY && !str_starts_with($pattern, 'slock:') && !in_array(self::family($backend), $explained, true)) {
                $ages[$backend] = min($ages[$backend] ?? INF, $age);
            }
        }
        $warn = static fn(string $backend, float $age): Finding => Finding::warning(
            'agreement',
            sprintf('%.0F s ago a process of this host locked on the back end "%s". It has ended, or runs SLock 0.3.0 or earlier.', $age, $backend),
            "If that was this application's cron job or worker, give FPM and the CLI the same slock.dsn or SLOCK_DSN.",
        );

        return array_map($warn, array_keys($ages), $ages);
    }

    /** Takes a DSN or a back end's name. A DSN that was cut short doesn't tell Redis from RedLock. */
    private static function family(string $dsn): string
    {
        return str_starts_with($dsn, 'red') ? 'redis' : explode(':', $dsn)[0];
    }

    /**
     * @param array<Announcement> $announcements
     * @return list<Group>
     */
    private function groups(array $announcements): array
    {
        $byPlace = [];
        foreach ($announcements as $one) {
            $byPlace[$one->place][$one->process] = $one;
        }
        $groups = [];
        foreach ($byPlace as $byProcess) {
            $members = array_values($byProcess);
            $pids = array_map(static fn(Announcement $one): int => $one->pid, $members);
            sort($pids);
            $pools = array_values(array_unique(array_column(array_filter(array_map(FpmPool::of(...), $pids)), 'name')));
            $groups[] = new Group($members[0]->dsn, $members[0]->prefix, $this->isHere($members[0]), $pids, $pools);
        }

        return $groups;
    }
}
