--TEST--
Every PHP snippet in the README runs without an error or a warning
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'mariadbd');
Skip::unlessExtension('pdo_sqlite');
--INI--
; Valgrind misreads the code that PCRE's JIT writes.
pcre.jit=0
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

preg_match_all('/^```php\n(?:<\?php\n)?(.*?)^```$/ms', file_get_contents(dirname(__DIR__, 2) . '/README.md'), $snippets);
check($snippets[1] !== [], 'the README has a snippet');

// Each DSN that a snippet spells out is replaced by one of the same kind that this test starts.
$kinds = ['redis+sentinel' => 'sentinel', 'redis+cluster' => 'cluster', 'rediss' => 'redis', 'redis+unix' => 'redis'];
$ownDsn = fn(array $match) => var_export(Backend::start($kinds[$match[2]] ?? $match[2]), true);
foreach ($snippets[1] as $snippet) {
    Backend::freshTable();
    $log = Scratch::file('errors.log');
    $code = preg_replace_callback('~([\'"])((?:shm|redis|flock|mysql)[a-z+]*)://.*?\1~', $ownDsn, $snippet);
    $child = new Child($code, ini: ['log_errors' => 1, 'error_log' => $log]);
    $child->finish();
    same(['', 0], [file_get_contents($log), $child->wait()], $snippet);
}
done();
--EXPECT--
ok
