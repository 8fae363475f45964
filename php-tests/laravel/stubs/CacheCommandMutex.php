<?php

// For Mago only: Debian's Laravel is older than this class.

declare(strict_types=1);

namespace Illuminate\Console;

use Illuminate\Contracts\Cache\Factory;
use Illuminate\Support\InteractsWithTime;

class CacheCommandMutex
{
    use InteractsWithTime;

    public ?string $store = null;

    public function __construct(public Factory $cache) {}

    public function create(Command $command): bool {}

    public function forget(Command $command): ?bool {}

    protected function commandMutexName(Command $command): string {}
}
