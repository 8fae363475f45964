<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Testing\Fpm;
use SLock\Testing\Scratch;

use function SLock\Testing\now;

/** The time of a whole FPM request that loads the library, connects and takes one lock, as its client sees it. */
final class Requests implements Measure
{
    private const PER_ROUND = 60;

    private readonly Fpm $fpm;

    public function __construct()
    {
        $this->fpm = new Fpm(1, Worker::ini());
    }

    public function prepare(Contender $contender): \Closure
    {
        $script = Scratch::file('request.php', "<?php [\$name, \$asked] = ['order:1', 0]; {$contender->setup} {$contender->turn()} echo 'done';");
        $round = function () use ($script): array {
            $start = now();
            for ($sent = 0; $sent < self::PER_ROUND; $sent++) {
                $body = $this->fpm->request($script)->finish();
                if ($body !== 'done') {
                    throw new \RuntimeException("A request failed: {$body}");
                }
            }

            return [Metric::Time->value => (now() - $start) / self::PER_ROUND];
        };
        $round();

        return $round;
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
