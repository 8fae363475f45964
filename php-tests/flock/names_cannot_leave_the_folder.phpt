--TEST--
No name or prefix reaches outside the folder, and odd names leave no file behind
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$outer = Scratch::dir();
$dir = "{$outer}/locks";
$names = ['.', '..', '../escape', "{$outer}/absolute", 'a/b', "a\0b", 'two words', str_repeat('x', 201)];
$lock = new SLock("flock://{$dir}");
$lock->lockAll($names);
$prefixed = new SLock("flock://{$dir}", prefix: '../');
$prefixed->lock('prefixed');
same(['.', '..', 'locks'], scandir($outer));
same(count($names) + 1, count(array_filter(glob("{$dir}/*__slock__*"), is_file(...))));
SLock::releaseAll();
same(['.', '..'], scandir($dir));
done();
--EXPECT--
ok
