<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\Php;
use SLock\Testing\Server;

/** Stands between a client and a loopback port, and adds 1 ms to each round trip. */
final class DelayProxy extends Server
{
    public function __construct(
        private readonly int $target,
    ) {
        parent::__construct();
        $this->start();
    }

    protected function commandLine(): array
    {
        return [Php::binary(), '-n', __DIR__ . '/../delay-proxy.php', (string) $this->port, (string) $this->target];
    }
}
