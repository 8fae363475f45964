--TEST--
flock uses no prefix until one is set
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
briefly(new SLock("flock://{$dir}"))->lock('a');
briefly(new SLock("flock://{$dir}", prefix: 'app.'))->lock('b');
ini_set('slock.prefix', 'ini.');
briefly(new SLock("flock://{$dir}"))->lock('c');
same(['.', '..', 'a', 'app.b', 'ini.c'], scandir($dir));
done();
--EXPECT--
ok
