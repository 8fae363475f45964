--TEST--
Symfony: Keys that the bridge of 0.1.0 stored, by serialize() or as JSON, keep working
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessBridgeOf('0.1.0');
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

$old = bridge_of('0.1.0');
file_put_contents("{$old}/store.php", <<<'PHP'
    <?php
    error_reporting(E_ALL & ~E_DEPRECATED);
    set_include_path('/usr/share/php');
    require __DIR__ . '/autoload.php';
    require getenv('SYMFONY_AUTOLOAD') ?: 'Symfony/Component/Lock/autoload.php';
    $factory = new Symfony\Component\Lock\LockFactory(new SLock\Bridge\Symfony\SLockStore($argv[1], $argv[2]));
    $key = new Symfony\Component\Lock\Key('job');
    $factory->createLockFromKey($key, 30, false)->{$argv[3]}();
    echo $argv[4] === 'json' ? json_encode((new ReflectionProperty($key, 'state'))->getValue($key)) : base64_encode(serialize($key));
    PHP);
$php = env('SLOCK_FIRST_SO') === null ? Php::command() : [Php::binary(), '-n', '-d', 'extension=' . env('SLOCK_FIRST_SO')];

on_back_ends(static function () use ($old, $php): void {
    // This begins the server's epoch without a grace period. The DSN of 0.1.0 has no such option.
    free('job');
    $dsn = env('SLOCK_FIRST_SO') === null ? Backend::dsn() : strtok(Backend::dsn(), '?');
    foreach (['acquire', 'acquireRead'] as $method) {
        foreach (['serialize', 'json'] as $format) {
            $stored = Process::run([...$php, "{$old}/store.php", $dsn, Backend::prefix(), $method, $format]);
            $key = static fn(): Key => $format === 'json' ? with_json_state(new Key('job'), $stored) : unserialize(base64_decode($stored, true));
            $copy = static fn() => symfony()->createLockFromKey($key(), 600, false);
            same([true, true], [$copy()->isAcquired(), $copy()->isAcquired()], "{$method}, {$format}");
            $copy()->refresh();
            between(500, 600, new_lock()->inspect('job')['holders'][0]['remaining'], 'lease');
            same([true, 'exclusive'], [$copy()->acquire(), new_lock()->inspect('job')['mode']]);
            $copy()->release();
            free('job');
            same(true, $copy()->acquire(), 'taking it again');
            $copy()->release();
            free('job');
        }
    }
});
done();
--EXPECT--
ok
