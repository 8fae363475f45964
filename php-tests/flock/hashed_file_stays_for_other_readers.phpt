--TEST--
A reader's release leaves the hashed file while another reader has it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
Backend::choose('flock', "flock://{$dir}");
[$first, $second] = [new Peer(), new Peer()];
$first->lockShared('odd name');
$second->lockShared('odd name');
$first->release('odd name');
held('odd name');
$second->release('odd name');
same(['.', '..'], scandir($dir));
done();
--EXPECT--
ok
