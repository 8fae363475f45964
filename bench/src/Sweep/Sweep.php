<?php

declare(strict_types=1);

namespace SLock\Bench\Sweep;

use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Worker;
use SLock\Bench\Metric;
use SLock\Bench\Report\Console;
use SLock\Bench\Result;
use SLock\Bench\Servers;
use SLock\Testing\Backend;

/** Looks for costs that grow with the names held, and for throughput that collapses as workers are added. */
final class Sweep
{
    /** API.BACKEND, or a back end alone for the extension's own API. */
    public const SUBJECTS = [
        'shm', 'redis', 'sentinel', 'cluster', 'redlock', 'flock', 'mysql', 'postgresql',
        'symfony.shm', 'symfony.redis', 'laravel.shm', 'laravel.redis', 'command.shm', 'command.redis',
    ];

    private const HELD = [1, 1000, 30_000];
    private const WORKERS = [2, 8, 32, 128, 256];

    /** A cost that rises, or a rate that falls, by more than this factor is a gap. */
    private const TOLERANCE = 3.0;

    /** @var array<string, float> How bad each gap is, by its description. */
    private array $gaps = [];

    /** @var array<string, array<string, array<int, float>>> By table, row and column. */
    private array $figures = [];

    private readonly string $api;
    private readonly string $backend;

    private function __construct(
        private readonly string $subject,
    ) {
        [$this->api, $this->backend] = explode('.', str_contains($subject, '.') ? $subject : "extension.{$subject}");
    }

    /**
     * @param list<string> $subjects
     * @return bool Whether there is no gap.
     */
    public static function run(array $subjects): bool
    {
        $gaps = [];
        foreach ($subjects as $subject) {
            $sweep = new self($subject);
            $sweep->byNamesHeld('short names', 16);
            $sweep->byNamesHeld('4 KB names', 4096);
            $sweep->byWorkers();
            Result::write("sweep.{$subject}", ['figures' => $sweep->figures, 'gaps' => array_keys($sweep->gaps)]);
            $gaps += $sweep->gaps;
        }
        arsort($gaps);
        echo 'Gaps, worst first: ', count($gaps), "\n", implode('', array_map(static fn(string $gap): string => "  {$gap}\n", array_keys($gaps)));

        return $gaps === [];
    }

    private function byNamesHeld(string $title, int $length): void
    {
        /** @var array<string, array<int, float>> $times The best of each operation's timings. */
        $times = [];
        $counts = $this->backend === 'flock' ? self::withinDescriptorLimit(self::HELD) : self::HELD;
        // Each table of figures gets new servers, free of the keys that the last one left to expire.
        $servers = Backend::start($this->backend);
        foreach ($counts as $held) {
            $dsn = $this->backend === 'shm' ? Servers::table() : $servers;
            $arguments = implode(', ', array_map(static fn(mixed $value): string => var_export($value, true), [$this->api, $dsn, $held, $length]));
            $probe = new Worker("SLock\\Bench\\Sweep\\Probe::run({$arguments});");
            $this->attempt("{$title}, {$held} held", static function () use ($probe, $held, &$times): void {
                while (($figures = $probe->figures(120.0)) !== []) {
                    foreach ($figures as $label => $seconds) {
                        $times[$label][$held] = min($seconds, $times[$label][$held] ?? INF);
                    }
                }
            });
            $probe->stop();
        }
        $this->report("{$title}, by names held", Metric::Time, $counts, $times);
    }

    /**
     * Each lock file takes a descriptor. Lifts the soft limit to the hard one, and caps the counts below it.
     *
     * @param list<int> $counts
     * @return list<int>
     */
    private static function withinDescriptorLimit(array $counts): array
    {
        $limit = (int) ((posix_getrlimit() ?: [])['hard openfiles'] ?? 1024);
        posix_setrlimit(POSIX_RLIMIT_NOFILE, $limit, $limit);

        return array_map(static fn(int $count): int => min($count, $limit - 100), $counts);
    }

    private function byWorkers(): void
    {
        $dsn = Backend::start($this->backend);
        $contender = match ($this->api) {
            'symfony' => Frameworks::symfonyBridge($dsn),
            'laravel' => Frameworks::laravelBridge($dsn),
            'command' => new Contender('', 'SLock\Bench\Sweep\Operations::slock(' . var_export($dsn, true) . ', "run", "--timeout=60", $name, "--", "true");'),
            default => Contenders::slock($this->backend === 'redlock' ? explode(' ', $dsn) : $dsn),
        };
        $rates = [];
        foreach (self::WORKERS as $workers) {
            // One command takes long enough to start that all need seconds to get going.
            $crowds = $this->api === 'command' ? ['one name' => new Crowd($workers, seconds: 1 + ($workers / 25))] : [
                'one name' => new Crowd($workers, seconds: 0.6),
                'one name, 100 µs hold' => new Crowd($workers, hold: 100, seconds: 0.6),
                'a name each' => new Crowd($workers, seconds: 0.6, name: '"own:$i"'),
            ];
            foreach ($crowds as $load => $crowd) {
                $this->attempt("{$load}, {$workers} workers", static function () use ($crowd, $contender, $load, $workers, &$rates): void {
                    $rates[$load][$workers] = $crowd->prepare($contender)()[Metric::Rate->value];
                });
            }
        }
        $this->report('holds/s, by workers', Metric::Rate, self::WORKERS, $rates);
    }

    /** What cannot be measured is the worst kind of gap. */
    private function attempt(string $what, \Closure $measure): void
    {
        try {
            $measure();
        } catch (\RuntimeException $error) {
            $this->gaps["{$this->subject}, {$what}: FAILED: {$error->getMessage()}"] = INF;
        }
    }

    /**
     * @param list<int> $columns
     * @param array<string, array<int, float>> $figures
     */
    private function report(string $title, Metric $metric, array $columns, array $figures): void
    {
        $this->figures[$title] = $figures;
        $rows = [['', ...array_map(static fn(int $column): string => number_format($column), $columns), '']];
        foreach ($figures as $label => $row) {
            $cells = array_map(static fn(int $column): string => isset($row[$column]) ? $metric->format($row[$column]) : '-', $columns);
            $decline = self::decline($metric, $row);
            $flag = $decline > self::TOLERANCE ? Metric::digits($decline) . 'x worse' : '';
            if ($flag !== '') {
                $this->gaps["{$this->subject}, {$title}: {$label}: " . implode(' / ', $cells) . " ({$flag})"] = $decline;
            }
            $rows[] = [$label, ...$cells, $flag];
        }
        echo "{$this->subject}: {$title}\n";
        Console::table($rows);
        echo "\n";
    }

    /**
     * The largest factor by which a figure is worse than one to its left.
     *
     * @param array<int, float> $row
     */
    private static function decline(Metric $metric, array $row): float
    {
        [$best, $decline] = [INF, 1.0];
        foreach ($row as $figure) {
            $cost = $metric->higherIsBetter() ? 1 / max($figure, 1.0) : $figure;
            $best = min($best, $cost);
            $decline = max($decline, $cost / $best);
        }

        return $decline;
    }
}
