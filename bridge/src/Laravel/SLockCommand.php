<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Console\Command;
use Illuminate\Contracts\Cache\Factory;

/**
 * `php artisan slock …` runs the slock command on the application's back end and prefix.
 *
 * @internal
 */
final class SLockCommand extends Command
{
    /** @var string */
    protected $signature = 'slock
        {arguments?* : Those of the slock command, with two dashes before its options. Default: list}
        {--store= : The cache store. Default: the default store}';

    /** @var string */
    protected $description = "List, watch, release or check the application's locks";

    public function handle(Factory $caches): int
    {
        /** @var ?string $name */
        $name = $this->option('store');
        $store = $caches->store($name)->getStore();
        if (!method_exists($store, 'slockLocks')) {
            $this->error('That cache store does not use the driver "slock". Name one that does with --store.');

            return self::INVALID;
        }
        /** @var Locks $locks */
        $locks = $store->slockLocks();
        /** @var list<string> $arguments */
        $arguments = $this->argument('arguments') ?: ['list'];
        $pipes = [];
        $process = @proc_open(
            ['slock', '--dsn-env=SLOCK_DSN', "--prefix={$locks->prefix}", ...$arguments],
            [STDIN, STDOUT, STDERR],
            $pipes,
            env_vars: ['SLOCK_DSN' => implode(' ', (array) $locks->dsn)] + getenv(),
        );
        $status = $process === false ? 127 : proc_close($process);
        if ($status === 127) {
            $this->error('Could not run the command. Is slock on PATH? SLock\'s "make install" and its Debian package put it there.');
        }

        return $status;
    }
}
