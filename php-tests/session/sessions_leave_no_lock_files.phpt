--TEST--
On flock, a closed session leaves no lock file behind
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('flock', 'flock://' . ($folder = Scratch::dir()));
$child = new Child(wrap() . 'session_start(); $_SESSION["n"] = 1; say("started"); hear();', ini: $ini = session_ini());
$child->expect('started');
same(1, count(glob("{$folder}/*")), 'lock files while it is open');
same(['', 'n|i:1;', []], [$child->finish(), stored($ini), glob("{$folder}/*")]);
done();
--EXPECT--
ok
