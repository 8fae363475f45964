--TEST--
Laravel: an application's rate limit lets in as many as it did without SLock, with and without a serializer
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$fpm = new Fpm(1);
foreach ([\Redis::SERIALIZER_NONE, \Redis::SERIALIZER_PHP] as $serializer) {
    $statuses = [];
    foreach (['redis', 'slock'] as $store) {
        $app = new App(new RedisServer(), ['cache.default' => $store, 'database.redis.options.serializer' => $serializer]);
        $statuses[$store] = array_map(fn() => (int) $app->request($fpm, '/throttled')->finish(), range(1, 5));
    }
    same($statuses['redis'], $statuses['slock'], "statuses with serializer {$serializer}");
    // Laravel 8 cannot count with a serializer, whatever the store.
    if ($serializer === \Redis::SERIALIZER_NONE || method_exists(\Illuminate\Cache\RateLimiter::class, 'withoutSerializationOrCompression')) {
        same([200, 200, 200, 429, 429], $statuses['slock']);
    }
}
done();
--EXPECT--
ok
