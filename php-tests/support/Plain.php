<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Tests of the package's plain PHP class, with the extension unloaded. */
final class Plain
{
    /** Each runs the contract on that back end. */
    public const BACKENDS = ['plain-flock' => 'flock', 'plain-memory' => 'memory'];

    /** Tests that can show nothing on that back end: on files they only check a refusal or skip, and memory is private to a process. */
    private const OUT_OF_REACH = [
        'flock' => "/Backend::needs\\(.*'(leases|fences|limit|promotion|queues|listing|fairness)'|unless\\(Backend::has|unless(Threads|Swoole|Revolt|Amp)/",
        'memory' => '/Peer\(|Child|children\(|Fpm|Thread|fork|Swoole|Revolt|BackendException/',
    ];

    /** What the class lacks, and the tests that need it. Those in package/ check the rest of what these do. */
    private const MISSING = [
        'onLost' => ['on_lost_*'],
        'statistics and the event log' => ['gauges_*', 'outage_is_in_the_event_log'],
        'ini_set()' => ['lock_times_out_on_time', 'remaining_is_the_lease_left'],
        'telling exit from a return' => ['request_end_keeps_holds_until_*', 'request_end_never_blocks_*', 'request_end_keeps_a_suspended_*'],
        'control of descriptors' => ['fork_or_spawn_*', 'closed_standard_streams_*'],
        'the layout of a token' => ['token_cannot_raise_a_fence'],
    ];

    /**
     * @param list<string> $contract
     * @return list<string> Those that apply to this one of BACKENDS.
     */
    public static function select(array $contract, string $backend): array
    {
        $missing = array_merge(...array_values(self::MISSING));
        $applies = static fn(string $test): bool => (
            preg_match(self::OUT_OF_REACH[self::BACKENDS[$backend]], (string) file_get_contents($test)) === 0
            && array_filter($missing, static fn(string $pattern): bool => fnmatch($pattern, basename($test, '.phpt'))) === []
        );

        return array_values(array_filter($contract, $applies));
    }

    /** A value for SLOCK_TEST_HOME, with which a Child, a Peer or an Fpm has the package instead of the extension. */
    private static function home(): string
    {
        [$usual, $home] = [dirname(Php::library()), Scratch::dir()];
        Process::run(['cp', '-R', dirname(__DIR__, 2) . '/bridge', ...glob("{$usual}/*.php"), $home]);
        foreach (['php.ini', 'lean.ini'] as $file) {
            file_put_contents("{$home}/{$file}", preg_replace('/^.*slock\.(so|dsn).*\n/m', '', file_get_contents("{$usual}/{$file}")));
        }
        file_put_contents("{$home}/autoload.php", "require_once __DIR__ . '/bridge/autoload.php';\n", FILE_APPEND);
        Process::run(['chmod', '-R', 'a+rX', $home]);

        return $home;
    }

    /**
     * Has the processes that the call starts run without the extension.
     *
     * @template T
     * @param callable(): T $start
     * @return T
     */
    public static function start(callable $start): mixed
    {
        static $home = null;
        $usual = dirname(Php::library());
        $table = ini_set('slock.dsn', 'shm://');
        putenv('SLOCK_TEST_HOME=' . ($home ??= self::home()));
        try {
            return $start();
        } finally {
            putenv("SLOCK_TEST_HOME={$usual}");
            ini_set('slock.dsn', $table);
        }
    }
}
