--TEST--
onLost is refused under a JIT that can't be interrupted, and leaves the results of one that can alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(is_file(rtrim(ini_get('extension_dir'), "\0") . '/opcache.so') || extension_loaded('Zend OPcache'), 'this PHP lacks OPcache');
Skip::unless(env('SLOCK_TEST_EMULATED') === null, "under qemu, PHP's JIT crashes now and then, also without SLock");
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
$isOld = PHP_VERSION_ID < (['8.1' => 80_200, '8.2' => 80_232, '8.3' => 80_332, '8.4' => 80_427, '8.5' => 80_509][substr(PHP_VERSION, 0, 3)] ?? 0);
foreach (['tracing', 'on', '1054'] as $mode) {
    $isOld ? contains('update PHP', $under($mode)) : same('90000000', $under($mode));
}
same('no JIT', $under('disable'));
same('no JIT', $under('off'));
contains('opcache.jit', $under('function'));
contains('opcache.jit', $under('1235'));
done();
--EXPECT--
ok
