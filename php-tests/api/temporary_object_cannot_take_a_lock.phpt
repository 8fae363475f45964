--TEST--
Taking a lock through an object that dies with the call is an Error, and nothing else is
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    class Plain extends SLock {
        function work(): bool { return $this->release($this->lock('work')); }
    }
    class Overrides extends SLock {
        function lock(int|string $mutex, ?float $timeout = null): int|string { return parent::lock($mutex, $timeout); }
    }
    class Service {
        static SLock $shared;
        function __construct(public SLock $lock = new SLock()) {}
        function work(): bool { return $this->lock->tryLock('work'); }
    }
    function kept(): SLock { static $lock = new SLock(); return $lock; }
    function local(): bool { $lock = new SLock(); return $lock->tryLock('local'); }
    Service::$shared = new SLock();
    $refused = [
        fn() => (new SLock())->lock('a'),
        fn() => (new SLock())->tryLock('a'),
        fn() => (new SLock())->lockAll(['a']),
        fn() => (new SLock())->lockShared('a'),
        fn() => (new SLock())->tryLockShared('a'),
        fn() => (new SLock())->adopt('a', 'token'),
        fn() => new_lock()?->lock(mutex: 'a'),
        fn() => (new Plain())->lock('a'),
        fn() => (new Overrides())->lock('a'),
        fn() => (new Service())->lock->lock('a'),
        fn() => [new SLock(), 'lock']('a'),
    ];
    $allowed = [
        fn() => (new SLock())->synchronized('a', fn() => true),
        fn() => (new SLock())->inspect('a') === null && !(new SLock())->forceRelease('a'),
        fn() => (new Plain())->work(),
        fn() => (new Service())->work(),
        fn() => ($lock = new Overrides())->lock('a') && $lock->holds('a'),
        fn() => kept()->release(kept()->lock('a')),
        fn() => Service::$shared->release(Service::$shared->lock('a')),
        fn() => ($take = (new SLock())->lock(...)) && $take('a'),
        fn() => ($lock = new SLock()) && array_map([$lock, 'lock'], ['a', 'b']),
        local(...),
    ];
    // Often enough for the JIT, which leaves out reference counts where it can.
    for ($round = 0; $round < 300; $round++) {
        foreach ($refused as $case => $call) {
            try {
                $call();
                exit("case {$case} was allowed");
            } catch (Error $error) {
                $error::class === Error::class && str_contains($error->getMessage(), 'in a variable') or throw $error;
            }
        }
        foreach ($allowed as $case => $call) {
            $call() or exit("case {$case} failed");
        }
    }
    say(count((new SLock())->locks()));
    PHP;
Backend::freshTable();
$jit = ['opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0, 'opcache.jit_buffer_size' => '16M'];
$jit += extension_loaded('Zend OPcache') || !is_file(ini_get('extension_dir') . '/opcache.so') ? [] : ['zend_extension' => 'opcache'];
foreach ([[], $jit + ['opcache.jit' => 'tracing'], $jit + ['opcache.jit' => 'function']] as $ini) {
    same("0\n", (new Child($code, ini: $ini))->finish());
}
done();
--EXPECT--
ok
