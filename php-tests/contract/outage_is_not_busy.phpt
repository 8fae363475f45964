--TEST--
A back end that cannot answer throws BackendException
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$silent = [];
$silence = function () use (&$silent) {
    $silent[] = stream_socket_server('tcp://127.0.0.1:0');

    return stream_socket_get_name(end($silent), false);
};
$break = fn(string $dsn) => str_contains($dsn, ':///')
    ? strstr($dsn, '/', true) . '//' . Scratch::file('not-a-folder') . '/locks'
    : preg_replace_callback('/127\.0\.0\.1:\d+/', $silence, explode('?', $dsn)[0]) . '?timeout=0.05';
$dsn = Backend::dsn();
$lock = new_lock(dsn: is_array($dsn) ? array_map($break, $dsn) : $break($dsn));

takes(0, 1.5, fn() => throws(BackendException::class, fn() => $lock->tryLock('a')));
takes($silent === [] ? 0 : 0.3, 2, fn() => throws(BackendException::class, fn() => $lock->lock('a', 0.4)));
throws(BackendException::class, fn() => $lock->lockAll(['a', 'b'], 0));
throws(BackendException::class, fn() => $lock->synchronized('a', fn() => say('ran unguarded'), 0));
same(false, $lock->release('a'));
done();
--EXPECT--
ok
