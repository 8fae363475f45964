--TEST--
A table of the default size serves 4,096 processes at once
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
Skip::unless(env('SLOCK_TEST_SLOW') !== null, 'takes up to a minute; set SLOCK_TEST_SLOW=1');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$parent = new Child(<<<'PHP'
    $lock = new_lock();
    [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    for ($id = 0; $id < 4096; $id++) {
        if (pcntl_fork() === 0) {
            try {
                $lock->lock($id);
            } finally {
                fwrite($theirs, '.');
            }
            sleep(600);
        }
        fread($ours, 1);
    }
    say('all hold');
    hear();
    PHP);
$parent->expect('all hold', 120);
$holders = array_merge(...array_column(new_lock()->locks(), 'holders'));
same(4096, count(array_unique(array_column($holders, 'pid'))));
$parent->stop();
done();
--EXPECT--
ok
