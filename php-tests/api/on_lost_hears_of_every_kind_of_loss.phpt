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
    $lock->lock('job');
    $began = now();
    throws(\SLock\LostException::class, static function () use ($fault): void {
        $fault();
        until('onLost throws', static fn() => false);
    }, $cause);
    $took = now() - $began;
    error_log_of($lock->clean(...));

    return $took;
};

$redis = new RedisServer();
lasted(0.35, 0.8, $hears($redis->dsn(), $redis->freeze(...), 'could not be renewed', ['ttl' => 0.6]));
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
