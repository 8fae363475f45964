<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Network;

/** How one worker is set up. On Redis the workers differ, and none of that may weaken another's hold. */
final class Settings
{
    /** A line of redis.conf for a user who may use no channels. */
    public const DEAF_USER = 'user deaf on >secret ~* resetchannels +@all';

    /** @param int $route Which of the plan's DSNs it started from. */
    private function __construct(
        public readonly int $route,
        public readonly string $dsn,
        public readonly float $lease,
    ) {}

    public static function draw(Plan $plan): self
    {
        // An FPM worker's connections outlive its request, so it can't change sides.
        $route = $plan->scenario->splits() && PHP_SAPI !== 'cli' ? 0 : mt_rand() % count($plan->dsns);
        [$dsn, $lease] = [$plan->dsns[$route], $plan->scenario->lease()];
        if (!$plan->isMixed()) {
            return new self($route, $dsn, $lease);
        }
        $dsn = (string) preg_replace('/timeout=[\d.]+/', 'timeout=' . Dice::some([0.3, 0.3, 1, 5], 1)[0], $dsn);
        if ($plan->scenario->hasDeafUser() && mt_rand(1, 4) === 1) {
            $dsn = str_replace('://', '://deaf:secret@', $dsn);
        }
        // Where the DSN lists Sentinels or a cluster's nodes, any one or more of them.
        $dsn = (string) preg_replace_callback('/[\d.:]+(,[\d.:]+)+/', static function (array $list): string {
            $hosts = explode(',', $list[0]);

            return implode(',', Dice::some($hosts, mt_rand(1, count($hosts))));
        }, $dsn);

        // A partition must outlast the leases of those whom it cuts off.
        return new self($route, $dsn, $route === 0 ? $lease * Dice::some([1, 1, 1.5, 2], 1)[0] : $lease);
    }

    public function withoutGrace(): self
    {
        return new self($this->route, str_replace('timeout=', 'grace=0&timeout=', $this->dsn), $this->lease);
    }

    /** Puts this process on its side of the network, before it connects. */
    public function takeSide(Scenario $scenario): void
    {
        if ($scenario->splits() && $this->route > 0) {
            posix_setgid(Network::MINORITY) || throw new \RuntimeException('Cannot join the minority.');
        }
    }
}
