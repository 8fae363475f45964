--TEST--
With the plain PHP class, a hold outlasts the session's write, and never blocks its own request
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('session');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::choose('flock', Backend::start('flock'));
$prelude = <<<'PHP'
    class Store extends SessionHandler {
        function write($id, $data): bool { say('writing'); hear(); say(new_lock()->synchronized('a', fn() => 'locked again', 0)); return hear() !== null; }
    }
    session_set_save_handler(new Store(), false);
    session_start(['use_cookies' => 0, 'cache_limiter' => '', 'save_path' => $argv[1]]);
    $lock = new_lock();
    $lock->lock('a');
    PHP;
foreach (['', '$alias = $lock;', 'exit;', 'ini_set("display_errors", 0); str_repeat("x", 1 << 30);'] as $ending) {
    $child = Plain::start(fn() => new Child($prelude . $ending, [Scratch::dir()], lean: true));
    foreach (['writing', 'locked again'] as $stage) {
        $child->expect($stage);
        held('a');
        $child->send();
    }
    same('', $child->finish());
    free('a');
}
done();
--EXPECT--
ok
