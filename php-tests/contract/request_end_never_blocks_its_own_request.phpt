--TEST--
A later destructor or session handler may lock what a destroyed object still holds, and nobody gets in between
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
    function relock(): bool {
        $lock = new_lock(timeout: 0);
        say($lock->synchronized('a', fn() => json_encode([$lock->holds('a'), $lock->tryLock('a')])));
        say(json_encode([$lock->tryLock('a'), $lock->release('a'), $lock->release('a')]));
        $lock->lockAll(['a', 'b']);
        $lock->clean();
        say('released');
        return hear() !== null;
    }
    class Store extends SessionHandler { function write($id, $data): bool { return relock(); } }
    class Later { static $kept; function __destruct() { relock(); } }
    function open_session(string $folder) {
        session_set_save_handler(new Store(), false);
        session_start(['use_cookies' => 0, 'cache_limiter' => '', 'save_path' => $folder]);
        $_SESSION['n'] = 1;
    }
    PHP;
$scripts = [
    '$lock = new_lock(); $lock->lock("a"); Later::$kept = new Later();',
    '$lock = new_lock(); $lock->lock("a"); open_session($argv[1]);',
    '$lock = new_lock(); $lock->lock("a"); open_session($argv[1]); @trigger_error("fatal", E_USER_ERROR);',
    'register_shutdown_function(relock(...)); (function () { $lock = new_lock(); $lock->lock("a"); exit; })();',
];
foreach ($scripts as $script) {
    $child = new Child($prelude . $script, [Scratch::dir()], ['error_reporting' => 1]);
    array_map($child->expect(...), ['[true,false]', '[true,true,false]', 'released']);
    held('a');
    free('b');
    $child->send();
    same('', $child->finish());
    freed('a');
}
done();
--EXPECT--
ok
