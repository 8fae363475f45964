--TEST--
Any process with the token can ask about, extend and release a detached hold, without taking it over
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$request = new Peer();
$request->lockAll(['chosen', 'issued']);
$request->detachAs('chosen', "owner \0\xff 1", 30);
$tokens = ['chosen' => "owner \0\xff 1", 'issued' => $request->detach('issued', 30)];
same(false, $request->holds('chosen'));
same('', $request->finish());

$lock = new_lock();
foreach ($tokens as $name => $token) {
    $other = new Peer();
    between(20, 30, $other->remainingDetached($name, $token));
    same(true, $other->extendDetached($name, $token, 600));
    same(false, $other->holds($name));
    same('', $other->finish());
    between(580, 600, $lock->remainingDetached($name, $token));
    same(true, $lock->extendDetached($name, $token, 20));
    between(10, 20, $lock->inspect($name)['holders'][0]['remaining']);
    held($name);

    $waiter = (new Peer())->queue('lock', $name);
    same(true, $lock->releaseDetached($name, $token));
    same($name, $waiter->result());
    same(null, $lock->remainingDetached($name, $token));
    same(false, $lock->extendDetached($name, $token, 30));
    same(false, $lock->releaseDetached($name, $token));
    same(true, $waiter->release($name));
    free($name);
}
done();
--EXPECT--
ok
