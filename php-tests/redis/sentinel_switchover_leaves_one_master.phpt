--TEST--
A client that is busy on the old master during a switchover cannot take a name held on the new
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(downAfter: PATIENCE);
[$old, $new] = $set->nodes;
Backend::choose('sentinel', $set->dsn());
$early = quiet_peer();
same([true, true], [$early->tryLock('a'), $early->release('a')]);

$set->switchOver();
$enters = static function (string $name) use ($early): bool {
    try {
        $entered = $early->tryLock($name);
        $early->release($name);
    } catch (BackendException|\SLock\LostException) {
        // With grace=0, a hold on the deposed master is lost.
        $entered ??= false;
    }

    return $entered;
};
until('the replica is master', static function () use ($set, $new, $enters): bool {
    $enters('b');

    return $set->master() === $new;
});
$lock = new_lock(dsn: redis_dsn("redis+sentinel://{$set->sentinels[0]->address()}/" . RedisSentinel::MASTER));
$lock->lock('a');
same([1, 'master'], [copies([$new], 'a'), $old->command('ROLE')[0]]);
throughout(0.3, static fn() => same(false, $enters('a'), 'the client of the old master got in'));
done();
--EXPECT--
ok
