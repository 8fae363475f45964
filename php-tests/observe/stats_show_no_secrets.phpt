--TEST--
Statistics and their file show a name's leading word, and no token or personal data
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$lock = new_lock();
$names = ['login:alice.smith', 'patient:Müller', "user:o'brien@example.org", 'reset:QwErTyUiOpAsDfGhJkLzXcVbNmQwErTy', 'session:abcdefghijklmnopqrstuvwxyz'];
$names = [...$names, 'alice.smith', 'alice_smith@example.org', 'Alice Smith', 'QwErTyUiOpAsDfGh', 'kqzhvbwpmxjdtrnf'];
array_map(fn($name) => $lock->release($lock->lock($name)), $names);
$acquired = array_map(fn($counts) => $counts['acquired'], SLock::stats()['shm']);
same(['*' => 5, 'login:*' => 1, 'patient:*' => 1, 'reset:*' => 1, 'session:*' => 1, 'user:*' => 1], $acquired);
foreach (['lice', 'ller', 'brien', 'QwEr', 'abcdefg', 'kqzh'] as $secret) {
    lacks($secret, SLock::metrics() . file_get_contents("{$path}+stats"));
}
done();
--EXPECT--
ok
