--TEST--
Laravel: requests of one session take turns, and exit in one frees the session at once
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$app = new App($redis, without_grace($redis));
$fpm = new Fpm(4);
same('200 1', $app->request($fpm, '/count')->finish());
$requests = array_map(fn() => $app->request($fpm, '/count'), range(2, 9));
$bodies = array_map(fn(FastCgiRequest $request) => $request->finish(), $requests);
sort($bodies);
same(array_map(fn(int $count) => "200 {$count}", range(2, 9)), $bodies);

// The route's lock is for 60 seconds, and a request waits for 25.
same('bye', $app->request($fpm, '/exit')->finish());
same('200 10', $app->request($fpm, '/count')->finish());
done();
--EXPECT--
ok
