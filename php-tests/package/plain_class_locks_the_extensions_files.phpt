--TEST--
The plain PHP class and the extension exclude each other on flock://, whatever the name
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$folder = Scratch::dir() . '/lock files';
Backend::choose('flock', 'flock://' . str_replace(' ', '%20', $folder));
// These lengths end at and beside the edges of the hash's blocks, chunks and subtrees.
$names = ['job', 7, 'Order:1', '.', 'a/b', "a\n", "\xff\0", str_repeat('x', 200), str_repeat('x', 201)];
foreach ([63, 64, 65, 1023, 1024, 1025, 2048, 2049, 3073, 4096] as $length) {
    $names[] = substr(str_repeat('/abcdef', 600), 0, $length);
}
foreach (['', str_repeat('p', 4096)] as $prefix) {
    [$extension, $plain] = [new_lock(prefix: $prefix), Plain::start(fn() => new Peer(['prefix' => $prefix]))];
    foreach ($names as $name) {
        foreach ([[$extension, $plain], [$plain, $extension]] as [$first, $second]) {
            same([true, false, false], [$first->tryLock($name), $second->tryLock($name), $second->tryLockShared($name)]);
            same('exclusive', $second->inspect($name)['mode']);
            $first->release($name);
            same([true, true], [$first->tryLockShared($name), $second->tryLockShared($name)]);
            same([true, true], [$first->release($name), $second->release($name)]);
            same([], glob("{$folder}/__slock__*"), 'hashed files after the last release');
        }
    }
}

$plain = Plain::start(fn() => new Peer(['prefix' => '']));
$plain->lock('job');
unlink("{$folder}/job");
throws(\SLock\LostException::class, fn() => $plain->release('job'), 'deleted');
symlink("{$folder}/target", "{$folder}/link");
throws(\SLock\BackendException::class, fn() => $plain->tryLock('link'), 'symbolic link');
check(!file_exists("{$folder}/target"), 'the link was not followed');
throws(\SLock\BackendException::class, fn() => Plain::start(fn() => new Peer(['dsn' => "flock://{$folder}/7/below"]))->tryLock('a'), 'must name a folder');
done();
--EXPECT--
ok
