--TEST--
Symfony's flock alone is refused where systemd gives the service a /tmp of its own
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$private = Scratch::dir() . '/systemd-private-1-apache2.service-a/tmp';
mkdir($private, recursive: true);
// PHP's files may be in /tmp, so the mount comes once it runs.
$code = 'exec("mount --bind $argv[1] /tmp"); try { new SLock("flock"); } catch (ValueError $error) { echo $error->getMessage(); }';
contains('PrivateTmp', Process::run(['unshare', '--mount', ...Php::command(), '-r', $code, $private]));
done();
--EXPECT--
ok
