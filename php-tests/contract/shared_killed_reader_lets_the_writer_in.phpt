--TEST--
A killed reader does not keep a writer out
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$writer = new Peer();
Backend::checkRecovery(function (string $name, float $ttl) use ($writer) {
    $victim = new Peer(['ttl' => $ttl]);
    $victim->lockShared($name);
    $writer->queue('lock', $name);
    $killed = now();
    $victim->kill();
    $writer->result();

    return $writer->ended - $killed;
});
done();
--EXPECT--
ok
