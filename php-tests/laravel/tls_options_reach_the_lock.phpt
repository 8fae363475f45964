--TEST--
Laravel: without a DSN, a lock has the TLS options of Laravel's connection, and its errors name them
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$cache = static fn(RedisServer $server, array $settings, string $client = 'phpredis') => laravel(
    ['values' => 'redis', 'dsn' => null, 'prefix' => null],
    ['client' => $client, 'default' => ['url' => "rediss://127.0.0.1:{$server->tlsPort}", ...$settings]],
);
$cases = new TlsCases();
[$named, $trusting] = $cases->accepted['another name'];
$overruled = [
    'a name that is not verified' => [$named, [...$trusting, 'verify_peer_name' => false]],
    'a name without an authority' => [$named, [...$trusting, 'verify_peer' => null, 'verify_peer_name' => true]],
];
foreach ($cases->accepted + $overruled as $case => [$server, $options]) {
    $phpredis = $cache($server, ['context' => ['stream' => $options]]);
    [$ours, $theirs] = [$phpredis->lock($case), $phpredis->store('redis')->lock($case)];
    same([true, false, true], [$ours->get(), $theirs->get(), $ours->release()], $case);
    same(true, $cache($server, ['ssl' => $options], 'predis')->lock($case)->get(static fn() => true), "{$case}, with Predis's settings");
}

$refusal = static function (callable $call): string {
    try {
        $call();
    } catch (\SLock\BackendException|\ValueError $error) {
        return $error->getMessage();
    }

    return 'no refusal';
};
foreach ($cases->refused as [$server, $options, $mend]) {
    $phpredis = $cache($server, ['context' => ['stream' => $options], 'ssl' => ['verify_peer' => false]]);
    foreach (['get', 'isLocked', 'release', 'forceRelease'] as $method) {
        $message = $refusal(static fn() => $phpredis->lock('job', 5, 'me')->{$method}());
        contains("context.stream.{$mend}", $message);
        contains("connection 'default' in config/database.php", $message);
        lacks('DSN option', $message);
        lacks('hunter2', $message);
    }
    contains("ssl.{$mend}", $refusal(static fn() => $cache($server, ['ssl' => $options], 'predis')->lock('job')->get()));
}
done();
--EXPECT--
ok
