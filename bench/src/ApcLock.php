<?php

declare(strict_types=1);

namespace SLock\Bench;

/** The kind of class that SLock replaces: an APCu flag that lasts 5 s, polled every 10 to 50 ms. */
final class ApcLock
{
    /** @var array<array-key, true> */
    private array $held = [];

    public function lock(int|string $mutex): int|string
    {
        if (isset($this->held[$mutex])) {
            throw new \Exception('Detected deadlock.');
        }
        for ($tries = 0; !apcu_add("sl:{$mutex}", 1, 5); $tries++) {
            if ($tries === 200) {
                throw new \Exception('lock timeout.');
            }
            usleep(mt_rand(10_000, 50_000));
        }
        $this->held[$mutex] = true;

        return $mutex;
    }

    public function release(int|string $mutex): bool
    {
        apcu_delete("sl:{$mutex}");
        unset($this->held[$mutex]);

        return true;
    }

    public function __destruct()
    {
        foreach ($this->held as $mutex => $_) {
            $this->release($mutex);
        }
    }
}
