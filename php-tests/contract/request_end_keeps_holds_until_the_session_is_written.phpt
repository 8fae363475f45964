--TEST--
Holds outlast other destructors and the session's write, however their object is destroyed
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('session');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$prelude = <<<'PHP'
    function pause(string $stage): bool { say($stage); hear(); return true; }
    class Store implements SessionHandlerInterface {
        function open($path, $name): bool { return true; }
        function close(): bool { return true; }
        function gc($age): int { return 0; }
        function destroy($id): bool { return true; }
        function read($id): string { return ''; }
        function write($id, $data): bool { return pause('session'); }
    }
    class Later { static $kept; function __destruct() { pause('destructor'); } }
    class CallsParent extends SLock { function __destruct() { parent::__destruct(); } }
    class Cleans extends SLock { function __destruct() { $this->clean(); } }
    function make(string $class): SLock { return new $class(SLock\Testing\Backend::dsn(), prefix: SLock\Testing\Backend::prefix()); }
    session_set_save_handler(new Store(), false);
    session_start(['use_cookies' => 0, 'cache_limiter' => '']);
    $_SESSION['n'] = 1;
    PHP;
$scripts = [
    '$lock = make($argv[1]); $lock->lock("a"); Later::$kept = new Later();',
    '$app = new stdClass(); $app->lock = make($argv[1]); $app->lock->lock("a"); Later::$kept = new Later();',
    '$lock = make($argv[1]); $lock->lock("a"); $alias = $lock; Later::$kept = new Later();',
    'function run($class) { $lock = make($class); $lock->lock("a"); Later::$kept = new Later(); exit; } run($argv[1]);',
];
foreach (['SLock', 'CallsParent', 'Cleans'] as $class) {
    foreach ($scripts as $script) {
        $child = new Child($prelude . $script, [$class]);
        foreach (['destructor', 'session'] as $stage) {
            $child->expect($stage);
            check(!Peer::canTake('a'), "held during the {$stage} with {$class} in: {$script}");
            $child->send();
        }
        same('', $child->finish());
        freed('a');
    }
}
done();
--EXPECT--
ok
