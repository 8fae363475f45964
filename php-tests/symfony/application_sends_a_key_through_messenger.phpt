--TEST--
A Symfony application: a message's Key keeps its lock through a killed worker and a retry
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
SLock\Testing\Skip::unlessExtension('redis');
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    putenv('MESSENGER_DSN=redis://127.0.0.1:' . (new RedisServer())->port . '/messages?delete_after_ack=true');
    configure_bundle();
    $fpm = fpm();
    $publish = static fn(): string => visit($fpm, 'publish')->finish();
    same(['queued', 'pending'], [$publish(), $publish()]);

    $worker = console('messenger:consume', 'async', '--quiet', '--sleep=0.05');
    $worker->expect('publishing');
    $worker->kill();
    same('pending', $publish());

    $worker = console('messenger:consume', 'async', '--quiet', '--sleep=0.05', '--limit=2');
    $worker->expect('publishing');
    $worker->send('fail');
    $worker->expect('publishing');
    same('pending', $publish());
    same('', $worker->finish());
    same('queued', $publish());
});
done();
--EXPECT--
ok
