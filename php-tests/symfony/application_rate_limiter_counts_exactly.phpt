--TEST--
A Symfony application: the rate limiter waits for its lock on SLock, and accepts exactly its limit
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    configure_bundle();
    $fpm = fpm(4);
    same('accepted', visit($fpm, 'api')->finish());

    $lock = new_lock();
    $lock->lock('api-client');
    $requests = array_map(static fn(): FastCgiRequest => visit($fpm, 'api'), range(1, 29));
    until('every worker waits', static fn(): bool => count($lock->inspect('api-client')['waiters']) === 4);
    $lock->release('api-client');
    $answers = array_count_values(array_map(static fn(FastCgiRequest $request): string => $request->finish(), $requests));
    same([19, 10], [$answers['accepted'], $answers['limited']]);
});
done();
--EXPECT--
ok
