--TEST--
Laravel: the bridge of 0.3.0 and this one never both hold a name, and each ends the other's locks by their owners
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessBridgeOf('0.3.0');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$new = new App($redis, without_grace($redis));
$old = new App($redis, without_grace($redis), $new->table);
$old->env = ['SLOCK_TEST_BRIDGE' => bridge_of('0.3.0')];
$old->useLibrary(env('SLOCK_OLD_SO') ?? Php::library());
[$n, $o] = [$new->shell(), $old->shell()];
$isFree = static fn(string $name): string => "return Cache::lock('{$name}', 600)->get(fn () => true);";

same(true, $n('return Cache::lock("dropped", 600)->get();'));
same([], (new \SLock($new->table, prefix: ''))->locks(), "what this version leaves in the host's table");

foreach ([[$n, $o], [$o, $n]] as [$holder, $other]) {
    same(true, $holder('$GLOBALS["lock"] = Cache::lock("a", 600); return $GLOBALS["lock"]->get();'));
    same(false, $other($isFree('a')), 'in use');
    same('timed out', $other('try { Cache::lock("a")->block(0.05); } catch (Illuminate\Contracts\Cache\LockTimeoutException) { return "timed out"; }'));
    $owner = $holder('return $GLOBALS["lock"]->owner();');
    same([false, false], [$holder('return Cache::restoreLock("a", "stranger")->release();'), $other($isFree('a'))], 'with an owner');
    same([true, true], [$other("return Cache::restoreLock('a', '{$owner}')->release();"), $holder($isFree('a'))]);

    same([true, false], [$holder('return Cache::lock("a", 600)->get();'), $other($isFree('a'))], 'dropped');
    $holder('Cache::lock("a")->forceRelease();');
    same(true, $other($isFree('a')));
}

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
same('400', file_get_contents($counter));
done();
--EXPECT--
ok
