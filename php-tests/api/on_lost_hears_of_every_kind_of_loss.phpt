--TEST--
onLost hears of a lease that can't be renewed, of a closed session and of a deleted lock file
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

array_map(Skip::unlessProgram(...), ['redis-server', 'mariadbd', 'postgres']);
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$hears = static function (string $dsn, callable $fault, string $cause, array $options = []): float {
    $lock = new \SLock($dsn, ...$options, onLost: static fn(\SLock\LostException $loss) => throw $loss);
    throws(\SLock\LostException::class, static function () use ($lock, $fault): void {
        $lock->lock('job');
        $fault();
        until('onLost throws', static fn() => false);
    }, $cause);
    $heard = now();
    error_log_of($lock->clean(...));

    return $heard;
};

$redis = new RedisServer();
$watch = new Stopwatch();
$heard = $hears($redis->dsn(), $redis->freeze(...), 'could not be renewed', ['ttl' => LEASE]);
$watch->lasted(0.6 * LEASE, LEASE + 0.2, $heard - $watch->started);
$redis->thaw();
$hears($redis->dsn(), static fn() => null, 'reached its maxHold', ['prefix' => 'other:', 'maxHold' => 0.5]);

$folder = Scratch::dir();
$hears("flock://{$folder}", static fn() => unlink("{$folder}/job"), 'deleted');

$mysql = new MariaDb();
$hears($mysql->dsn(), static fn() => $mysql->query('KILL ' . $mysql->query("SELECT IS_USED_LOCK('job')")), 'connection');
$postgres = new PostgreSql();
$hears($postgres->dsn(), $postgres->disconnect(...), 'connection');
done();
--EXPECT--
ok
