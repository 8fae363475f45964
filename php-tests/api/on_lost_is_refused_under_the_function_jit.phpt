--TEST--
onLost is refused under the function JIT, and leaves the tracing JIT's results alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(is_file(rtrim(ini_get('extension_dir'), "\0") . '/opcache.so') || extension_loaded('Zend OPcache'), 'this PHP lacks OPcache');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    function sum() { for ($sum = $i = 0; $i < 60_000_000; $i++) { $sum += $i & 3; } return $sum; }
    try {
        $lock = new_lock(onLost: fn() => null);
        $lock->lock('job');
        echo opcache_get_status()['jit']['on'] ? sum() : 'no JIT';
    } catch (SLock\UnsupportedException $refusal) {
        echo $refusal->getMessage();
    }
    PHP;
$ini = ['opcache.enable_cli' => 1, 'opcache.jit_buffer_size' => '16M', 'opcache.file_update_protection' => 0];
$ini += extension_loaded('Zend OPcache') ? [] : ['zend_extension' => 'opcache'];
$under = static fn(string $mode) => (new Child($code, ini: $ini + ['opcache.jit' => $mode]))->finish();
same('90000000', $under('tracing'));
contains('opcache.jit', $under('function'));
contains('opcache.jit', $under('1235'));
done();
--EXPECT--
ok
