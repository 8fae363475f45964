<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Bench\Names;
use SLock\Testing\Fpm;
use SLock\Testing\Scratch;

use function SLock\Testing\now;

/** The time of one lock on a new name in each request to one FPM worker. */
final class Requests implements Measure
{
    /** A round ends after this many requests, or after this many seconds. */
    private const PER_ROUND = 200;
    private const ROUND = 0.04;

    private readonly Fpm $fpm;

    /**
     * @param bool $whole True times the whole request as its client sees it; false, the lock's part, from inside.
     * @param ?\Closure(): string $name Default: Names::order().
     */
    public function __construct(
        private readonly bool $whole,
        private readonly ?\Closure $name = null,
    ) {
        $this->fpm = self::pool();
    }

    /** phpredis is at its best: it keeps a cluster's slots, and sends no ECHO to test a persistent connection. */
    public static function pool(int $workers = 1): Fpm
    {
        return new Fpm($workers, Worker::ini() + ['redis.pconnect.echo_check_liveness' => '0', 'redis.clusters.cache_slots' => '1']);
    }

    /** Returns the number that the script printed. */
    public static function send(Fpm $fpm, string $script, string $name): int
    {
        $body = $fpm->request($script, ['name' => $name])->finish();

        return ctype_digit($body) ? (int) $body : throw new \RuntimeException("A request failed: {$body}");
    }

    public function prepare(Contender $contender): \Closure
    {
        $whole = "<?php {$contender->load} [\$name, \$asked] = [\$_GET['name'], 0]; {$contender->setup} {$contender->turn()} echo 0;";
        $script = Scratch::file('request.php', $this->whole ? $whole : $contender->timedScript('$_GET["name"]'));
        $name = $this->name ?? Names::order(...);
        $round = function () use ($script, $name): array {
            [$start, $inside, $sent] = [now(), 0, 0];
            do {
                $inside += self::send($this->fpm, $script, $name());
            } while (++$sent < self::PER_ROUND && now() < $start + self::ROUND);

            return [Metric::Time->value => ($this->whole ? now() - $start : $inside / 1e9) / $sent];
        };
        $round();
        $round();

        return $round;
    }

    public function method(): string
    {
        return $this->whole ? 'whole request' : 'inside a request';
    }

    public function rounds(): int
    {
        return 21;
    }

    public function finish(): void
    {
        $this->fpm->stop();
    }
}
