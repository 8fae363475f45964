--TEST--
Laravel: without a DSN, the bridge of 0.1.0 locks in the host's table and this one on Redis, and they never both hold a name
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFirstBridge();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = ready_redis();
[$new, $elsewhere] = [new App($redis), new App($redis)];
$old = new App($redis, table: $new->table);
$old->env = ['SLOCK_TEST_BRIDGE' => first_bridge()];
$old->useLibrary(env('SLOCK_OLD_SO') ?? Php::library());
[$n, $o, $e] = [$new->shell(), $old->shell(), $elsewhere->shell()];
$isFree = static fn(string $name): string => "return Cache::lock('{$name}', 600)->get(fn () => true);";

// The new process locks first, so there is no table yet.
foreach ([[$n, $o], [$o, $n]] as [$holder, $other]) {
    same(true, $holder('$GLOBALS["lock"] = Cache::lock("a", 600); return $GLOBALS["lock"]->get();'));
    same(false, $other($isFree('a')), 'in use');
    same('timed out', $other('try { Cache::lock("a")->block(0.05); } catch (Illuminate\Contracts\Cache\LockTimeoutException) { return "timed out"; }'));
    $owner = $holder('return $GLOBALS["lock"]->owner();');
    same([false, false], [$holder('return Cache::restoreLock("a", "stranger")->release();'), $other($isFree('a'))], 'with an owner');
    same([true, true], [$holder("return Cache::restoreLock('a', '{$owner}')->release();"), $other($isFree('a'))]);

    same([true, false], [$holder('return Cache::lock("a", 600)->get();'), $other($isFree('a'))], 'dropped');
    $holder('Cache::lock("a")->forceRelease();');
    same(true, $other($isFree('a')));
}

$table = new \SLock($new->table, prefix: $n('return Cache::getPrefix();'));
$lease = static fn(string $name): ?float => $table->inspect($name)['holders'][0]['remaining'] ?? null;
same(true, $n('return Cache::lock("b", 60, "me")->get() && Cache::restoreLock("b", "me")->refresh(600);'));
between(500, 600, $lease('b'), 'the refreshed mirror');
same(true, $e('return Cache::restoreLock("b", "me")->release();'));
same([false, true, true], [$n('return Cache::lock("b")->isLocked();'), $n($isFree('b')), $o($isFree('b'))], 'released on another host');
same([true, false, null], [$e('return Cache::lock("b", 600)->get();'), $n($isFree('b')), $table->inspect('b')], 'held on another host');

same([true, true], [$n('return Cache::lock("d", 600, "me")->get();'), $e('return Cache::restoreLock("d", "me")->release();')]);
$waiter = $old->spawn('return Cache::lock("d", 600)->block(60, fn () => true);');
until('an old process waits behind the mirror', static fn(): bool => count($table->inspect('d')['waiters'] ?? []) === 1);
$n($isFree('d'));
same(['true', true], [$waiter->finish(), $n($isFree('d'))], 'after a new process has tried');

same(true, $n('$GLOBALS["lock"] = Cache::lock("e", 600); return $GLOBALS["lock"]->get();'));
$o('Cache::lock("e")->forceRelease();');
same([true, false, true], [$o($isFree('e')), $n('return $GLOBALS["lock"]->release();'), $n($isFree('e'))], 'forced by an old process');

$counter = Scratch::file('counter', '0');
$race = <<<PHP
    echo "ready\\n";
    fgets(STDIN);
    for (\$turn = 0; \$turn < 100; \$turn++) {
        Cache::lock('race', 600, \$turn % 2 ? uniqid(more_entropy: true) : null)->block(60, function () {
            \$count = (int) file_get_contents('{$counter}');
            usleep(200);
            file_put_contents('{$counter}', \$count + 1);
        });
    }
    PHP;
$racers = array_map(static fn(App $app): Process => $app->spawn($race), [$old, $new, $old, $new]);
array_map(static fn(Process $racer) => same('ready', $racer->read()), $racers);
array_map(static fn(Process $racer) => $racer->send('go'), $racers);
array_map(static fn(Process $racer) => same('null', $racer->finish()), $racers);
same(['400', null], [file_get_contents($counter), $table->inspect('race')]);

// With 30 seconds of the day left, mirrors end by then, and each one shortens the rest.
same(true, $table->extendDetached('slock:bridge:upgrade', 'slock:bridge:mirror', (364 * 86_400) + 30));
same(20, $n('return count(array_filter(range(1, 20), fn ($job) => Cache::lock("job:{$job}")->get()));'));
between(1, 30, $lease('job:1'), 'the mirror of an endless lock');
same(null, $table->inspect('job:9'));
same(true, $n('$GLOBALS["lock"] = Cache::lock("c"); return $GLOBALS["lock"]->get();'));
same(false, $o($isFree('c')), 'in use after that day');
done();
--EXPECT--
ok
