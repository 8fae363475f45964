--TEST--
A worker whose locks() runs into memory_limit is not killed, and does not grow
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new \SLock();
$lock->lockAll(range(1, 10_000));
$fpm = new Fpm(1);
$residentAfterFailure = function () use ($fpm): int {
    $request = $fpm->run(<<<'PHP'
        say((int) substr(strstr(file_get_contents('/proc/self/status'), 'RssAnon:'), 8) << 10);
        ini_set('memory_limit', '4M');
        (new SLock())->locks();
        PHP);
    $resident = (int) $request->read();
    contains('Allowed memory size', $request->finish());

    return $resident;
};
$sizes = array_map($residentAfterFailure, range(1, 12));
// Each list takes about 5 MiB, and the allocator may keep one or two.
between(0, 16 << 20, max($sizes) - $sizes[2], 'growth');
done();
--EXPECT--
ok
