--TEST--
Without a DSN, a session's lock has the TLS options of session.save_path and php.ini, and its errors name them
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

// Older versions of phpredis ignore stream[…], so this handler doesn't read through it.
$handler = 'new class extends SessionHandler { function read(string $id): string { return ""; } }';
$start = function (RedisServer $server, array $options, array $ini = []) use ($handler): Child {
    $path = "tls://127.0.0.1:{$server->tlsPort}?" . http_build_query(['stream' => $options]);
    $code = register("new SLock\\Bridge\\Session\\LockingHandler({$handler})") . 'session_start(); say("started"); hear(); session_abort();';

    return new Child($code, ini: session_ini($ini + ['session.save_handler' => 'redis', 'session.save_path' => $path]));
};
$cases = new TlsCases();
[$named, $options] = $cases->accepted['a folder of authorities'];
$inIni = ['openssl.capath' => [$named, ['peer_name' => $options['peer_name']], ['openssl.capath' => $options['capath']]]];
foreach ($cases->accepted + $inIni as $case => $arguments) {
    $child = $start(...$arguments);
    $child->expect('started');
    same($child->pid, (new \SLock($arguments[0]->dsn()))->inspect(lock_of())['holders'][0]['pid'] ?? null, $case);
    same('', $child->finish());
}
foreach ($cases->refused as [$server, $options, $mend]) {
    $output = $start($server, $options)->finish();
    contains("stream[{$mend}]", $output);
    contains('session.save_path', $output);
    lacks('DSN option', $output);
    lacks('hunter2', $output);
}
done();
--EXPECT--
ok
