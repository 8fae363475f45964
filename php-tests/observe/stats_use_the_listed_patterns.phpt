--TEST--
slock.patterns lists finer patterns, and the first that matches wins
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$peer = new Peer(ini: ['slock.patterns' => 'order:*:pay, order:*:* cron:feed']);
foreach (['order:1:pay', 'order:2:pay', 'order:3:ship', 'order:4', 'cron:feed', 'cron:mail'] as $name) {
    $peer->release($peer->lock($name));
}
$acquired = array_map(fn($counts) => $counts['acquired'], SLock::stats()['shm']);
same(['cron:*' => 1, 'cron:feed' => 1, 'order:*' => 1, 'order:*:*' => 1, 'order:*:pay' => 2], $acquired);
same(false, quietly(fn() => ini_set('slock.patterns', str_repeat('x', 97))));
done();
--EXPECT--
ok
