--TEST--
Symfony's flock alone means /tmp, whatever TMPDIR says
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

putenv('TMPDIR=' . Scratch::dir());
// A name with a slash leaves no file behind.
same_lock('flock:///tmp', ['flock', '"flock"'], 'slock-test/' . bin2hex(random_bytes(8)));
done();
--EXPECT--
ok
