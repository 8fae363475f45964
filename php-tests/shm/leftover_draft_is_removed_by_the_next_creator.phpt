--TEST--
Making a table removes the draft of a creator that was killed, and no other file
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$folder = Scratch::table();
mkdir($folder);
touch("{$folder}/.slock-draftAb12Cd");
touch("{$folder}/.slock-other");
same(true, briefly(new_lock(dsn: "shm://{$folder}/table"))->tryLock('a'));
same(['.', '..', '.slock-other', 'table'], scandir($folder));
done();
--EXPECT--
ok
