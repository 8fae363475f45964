<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Contenders;

/** Swoole coroutines, all connected beforehand, take one lock each at the same moment, while a 1 ms timer watches the loop. */
final class Coroutines implements Measure
{
    private const COUNT = 200;

    /** @var array<string, string> */
    private readonly array $ini;

    /**
     * @param string $name An expression for the name that coroutine $i takes.
     * @param int $hold Microseconds asleep under the lock.
     */
    public function __construct(
        private readonly string $name,
        private readonly int $hold,
    ) {
        $this->ini = Contenders::swoole();
    }

    public function prepare(Contender $contender): \Closure
    {
        $count = self::COUNT;
        $work = $this->hold === 0 ? '' : "\$served[] = \$i; usleep({$this->hold});";
        $order = $this->hold === 0 ? '' : "'out of order' => (float) " . self::class . '::overtakers($served),';
        $code = <<<PHP
            Swoole\\Coroutine::set(['hook_flags' => SWOOLE_HOOK_TCP | SWOOLE_HOOK_SLEEP]);
            Swoole\\Coroutine\\run(function () {
                [\$ready, \$done, \$served, \$timedOut] = [new Swoole\\Coroutine\\WaitGroup({$count}), new Swoole\\Coroutine\\WaitGroup({$count}), [], 0.0];
                \$ids = array_map(function (int \$i) use (\$ready, \$done, &\$served, &\$timedOut): int {
                    return go(function () use (\$i, \$ready, \$done, &\$served, &\$timedOut) {
                        {$contender->setup}
                        \$name = "warm-up:\$i";
                        {$contender->turn()}
                        \$name = {$this->name};
                        \$ready->done();
                        Swoole\\Coroutine::yield();
                        try {
                            {$contender->turn($work)}
                        } catch (SLock\\TimeoutException) {
                            \$timedOut++;
                        }
                        \$done->done();
                        Swoole\\Coroutine::yield();
                    });
                }, range(1, {$count}));
                \$ready->wait();
                usleep(20_000);
                [\$start, \$tick, \$stall] = [now(), now(), 0.0];
                \$watch = function () use (&\$tick, &\$stall) { [\$stall, \$tick] = [max(\$stall, now() - \$tick), now()]; };
                \$timer = Swoole\\Timer::tick(1, \$watch);
                array_map(Swoole\\Coroutine::resume(...), \$ids);
                \$done->wait();
                \$watch();
                SLock\\Bench\\Measure\\Worker::report(['time' => now() - \$start, 'longest stall' => \$stall, 'timed out' => \$timedOut, {$order}]);
                hear();
            });
            PHP;

        return fn(): array => Worker::once($code, $contender, $this->ini);
    }

    public function method(): string
    {
        return 'coroutines';
    }

    public function rounds(): int
    {
        return $this->hold === 0 ? 11 : 3;
    }

    public function finish(): void {}

    /** @param list<int> $served Their places in the queue. Returns how many were served before one that came earlier. */
    public static function overtakers(array $served): int
    {
        [$count, $earliest] = [0, PHP_INT_MAX];
        foreach (array_reverse($served) as $place) {
            $count += (int) ($place > $earliest);
            $earliest = min($earliest, $place);
        }

        return $count;
    }
}
