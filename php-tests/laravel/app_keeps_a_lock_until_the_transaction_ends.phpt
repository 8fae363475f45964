--TEST--
Laravel: a lock that is released inside a transaction lasts until the outermost one ends, however it ends
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $app = new App(new RedisServer(), [
        'cache.stores.slock.dsn' => Backend::dsn(),
        'cache.stores.slock.prefix' => Backend::prefix(),
        'cache.stores.fixed' => ['driver' => 'slock', 'values' => 'file', 'dsn' => Backend::dsn(), 'prefix' => Backend::prefix(), 'renew' => false],
        'database.connections.other' => ['driver' => 'sqlite', 'database' => ':memory:', 'foreign_key_constraints' => true],
    ]);
    $shell = $app->shell();
    $use = static fn(string $store = 'slock'): mixed => same(7, $shell("return Cache::store('{$store}')->lock('a', 60)->block(1, fn() => 7);"));

    foreach (['DB::commit();', 'DB::rollBack();', "DB::disconnect(); Cache::lock('b')->get(time(...));"] as $end) {
        $shell('DB::beginTransaction(); DB::beginTransaction();');
        array_map($use, ['slock', 'slock', 'fixed', 'slock']);
        $shell('DB::rollBack();');
        held('a');
        $shell($end);
        free('a');
    }

    // Of two fibers with a connection each, one gets the other's lock after that one's commit, and no sooner or later.
    same([false, true], $shell(strtr(<<<'PHP'
        $try = fn() => Cache::lock('a', 60)->get(fn() => true);
        $first = new Fiber(fn() => DB::transaction(fn() => [Fiber::suspend(), $try(), Fiber::suspend()]));
        $second = new Fiber(fn() => DB::connection('other')->transaction(fn() => [Fiber::suspend(), $try(), Fiber::suspend(), $try()]));
        [$first->start(), $second->start(), $first->resume(), $second->resume(), $first->resume(), $second->resume()];
        return [$second->getReturn()[1], $second->getReturn()[3]];
        PHP, "\n", ' ')));
    free('a');

    // Taken again, it is an ordinary lock.
    $shell('DB::beginTransaction();');
    $use();
    same([true, false], $shell('$GLOBALS["lock"] = Cache::lock("a"); return [$GLOBALS["lock"]->get(), Cache::lock("a")->get()];'));
    $shell('DB::commit();');
    held('a');
    same([true, false], $shell('return [$GLOBALS["lock"]->release(), $GLOBALS["lock"]->release()];'));
    free('a');

    // By its owner, and with two connections.
    $shell('Cache::lock("a", 60, "me")->get(); DB::beginTransaction(); DB::connection("other")->beginTransaction();');
    same([false, true, false], $shell('return array_map(fn($owner) => Cache::restoreLock("a", $owner)->release(), ["you", "me", "me"]);'));
    $shell('DB::commit();');
    held('a');
    $shell('DB::connection("other")->commit();');
    free('a');

    $shell('DB::beginTransaction();');
    $use();
    $shell('Cache::lock("a")->forceRelease();');
    free('a');

    // It is free before the application's callbacks run.
    $shell('DB::afterCommit(fn() => throw new Exception(json_encode(Cache::lock("a")->isLocked())));');
    $use();
    same('false', $shell('try { DB::commit(); } catch (Exception $e) { return $e->getMessage(); }'));

    // A commit that fails has no event. The next transaction doesn't inherit the lock.
    same([true, false], $shell(strtr(<<<'PHP'
        $db = DB::connection('other');
        $db->statement('CREATE TABLE t (id INTEGER PRIMARY KEY, parent REFERENCES t DEFERRABLE INITIALLY DEFERRED)');
        try {
            $db->transaction(fn() => Cache::lock('a')->get(fn() => $db->table('t')->insert(['parent' => 9])));
        } catch (PDOException) {
            return [true, DB::transaction(fn() => Cache::lock('a')->isLocked())];
        }
        PHP, "\n", ' ')));

    $app->run('DB::beginTransaction(); Cache::lock("a", 60)->get(time(...)); $lock = Cache::lock("b", 60); $lock->get(); $lock->release();');
    free('a', 'b');
});
done();
--EXPECT--
ok
