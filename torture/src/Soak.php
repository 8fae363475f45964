<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;
use SLock\Testing\Child;
use SLock\Testing\FastCgiRequest;
use SLock\Testing\Fpm;
use SLock\Testing\RedisServer;
use SLock\Testing\RedLock;
use SLock\Testing\Scratch;

use function SLock\Testing\now;
use function SLock\Testing\say;

/** Looks for leaks: each phase compares its footprint at the end with that after the first tenth. */
final class Soak
{
    private const NAMES_PER_REQUEST = 10;
    private const WORKERS = 2;

    /** The one key that stays on each Redis. */
    private const STATE_KEY = '__slock__state';

    /** One request in this many also uses RedLock, flock, MySQL and PostgreSQL. */
    private const RARELY = 49;

    /** @return list<string> The problems found. */
    public static function fpm(int $requests): array
    {
        $redis = new RedisServer();
        $redLock = new RedLock();
        $folder = Scratch::dir();
        $usual = [$redis->dsn()];
        $all = [...$usual, $redLock->dsn(), "flock://{$folder}", Backend::start('mysql'), Backend::start('postgresql')];
        $fpm = new Fpm(self::WORKERS, ['display_errors' => 0, 'log_errors' => 1]);
        $keys = static fn(RedisServer $node): int => (int) $node->command('DBSIZE') - (int) $node->command('EXISTS', self::STATE_KEY);

        $problems = self::phase('FPM requests', $requests, static function (int $from, int $to) use ($fpm, $usual, $all, $redis, $keys): array {
            self::send($from, $to, static fn(int $request): FastCgiRequest => $fpm->request(dirname(__DIR__) . '/requests/soak.php', [
                'request' => $request,
                'names' => self::NAMES_PER_REQUEST,
                'dsns' => ($request % self::RARELY) === 0 ? $all : $usual,
            ]));

            return [Proc::children($fpm->process->pid), ', ' . number_format($keys($redis)) . ' Redis keys'];
        });

        // Side keys last seconds.
        $left = static fn(): array => array_filter([
            'Redis keys' => $keys($redis),
            'RedLock keys' => array_sum(array_map($keys, $redLock->nodes)),
            'lock files' => count(glob("{$folder}/*") ?: []),
            'shared-memory locks' => (int) $fpm->run('echo count((new SLock())->locks());')->finish(),
        ]);
        $start = now();
        while ($left() !== [] && now() < $start + 20) {
            usleep(200_000);
        }
        say(sprintf('  left after %.0f s: %s', now() - $start, $left() === [] ? 'nothing' : json_encode($left(), JSON_THROW_ON_ERROR)));

        return [...$problems, ...array_map(static fn(string $what): string => "{$what} are left", array_keys($left()))];
    }

    /** @return list<string> The problems found. */
    public static function longRequest(int $names): array
    {
        $worker = new Child(<<<'PHP'
            $lock = new SLock();
            for ($name = 0; ($end = hear()) !== null; say('done')) {
                for ($end = (int) $end; $name < $end; $name++) {
                    $lock->release($lock->lock("job:{$name}"));
                }
            }
            PHP);

        return self::phase('names in one script', $names, static function (int $_, int $to) use ($worker): array {
            $worker->send((string) $to);
            $worker->expect('done', 600);

            return [[$worker->pid], ''];
        });
    }

    /**
     * @param \Closure(int, int): array{list<int>, string} $work Does that range. Returns the processes to measure, and a remark.
     * @return list<string>
     */
    private static function phase(string $unit, int $total, \Closure $work): array
    {
        say(number_format($total) . " {$unit}");
        $footprints = [];
        foreach (range(1, 10) as $tenth) {
            $done = intdiv($total * $tenth, 10);
            [$pids, $remark] = $work(intdiv($total * ($tenth - 1), 10), $done);
            $footprints[$tenth] = new Footprint($pids);
            // A worker closes its request's connection only after the answer has gone out. What has leaked stays open.
            for ($end = now() + 5; $tenth === 10 && $footprints[10]->growthSince($footprints[1]) !== [] && now() < $end; usleep(10_000)) {
                $footprints[10] = new Footprint($pids);
            }
            say('  after ' . number_format($done) . ": {$footprints[$tenth]}{$remark}");
        }

        return $footprints[10]->growthSince($footprints[1]);
    }

    /** @param \Closure(int): FastCgiRequest $send */
    private static function send(int $from, int $to, \Closure $send): void
    {
        /** @var \SplQueue<FastCgiRequest> $pending */
        $pending = new \SplQueue();
        while ($from < $to || !$pending->isEmpty()) {
            if ($from < $to && count($pending) < (4 * self::WORKERS)) {
                $pending->enqueue($send($from++));
                continue;
            }
            $request = $pending->dequeue();
            if ($request->finish() !== 'ok') {
                throw new \RuntimeException("A request failed: {$request->errors}");
            }
        }
    }
}
