--TEST--
A holder whose folder was moved or whose link was switched is told, and leaves the next holder's file alone
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
mkdir("{$dir}/old");
mkdir("{$dir}/new");
symlink("{$dir}/old", "{$dir}/current");
Backend::choose('flock', "flock://{$dir}/current/locks");
[$lock, $peer] = [new_lock(), new Peer()];
$replacements = [
    fn() => rename("{$dir}/old/locks", "{$dir}/old/moved"),
    fn() => unlink("{$dir}/current") && symlink("{$dir}/new", "{$dir}/current"),
];
foreach ($replacements as $replace) {
    $lock->lockAll(['plain', 'hashed/1']);
    same(true, $replace());
    foreach (['plain', 'hashed/1'] as $name) {
        $peer->lock($name);
        throws(LostException::class, fn() => $lock->release($name), 'moved');
        held($name);
        same(true, $peer->release($name));
    }
}
done();
--EXPECT--
ok
