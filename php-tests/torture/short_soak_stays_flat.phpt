--TEST--
A short soak leaves memory, descriptors, threads and keys flat
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessFpm();
Skip::underValgrind('all its work is done in other processes');
Skip::unlessProgram('mariadbd', 'postgres');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

contains("problems: none\n", Process::run([Php::binary(), __DIR__ . '/../../torture/soak.php', '--requests=5000'], 150));
done();
--EXPECT--
ok
