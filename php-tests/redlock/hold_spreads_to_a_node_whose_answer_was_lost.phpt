--TEST--
A hold from lock(), lockAll() or adopt() spreads to a node that was asked for it, but has not answered or never had it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = (new RedLock(3))->nodes;
$proxy = new Proxy($nodes[2]);
Backend::choose('redlock', implode(' ', dsns([$nodes[0], $nodes[1], $proxy], 'timeout=20')));
$lock = new_lock(ttl: 2);
$lock->lock('first');
until('the last node is connected', static fn(): bool => value_of($nodes[2], 'first') !== null);
$lock->release('first');

$spreads = static function (string $name) use ($nodes, $lock): void {
    until("the last node has {$name}", static fn(): bool => value_of($nodes[2], $name) === value_of($nodes[0], $name));
    same(true, $lock->release($name));
};

// The request waits on a connection that is silent, while the renewals go on over a new one.
$proxy->inflict(Mishap::Withhold, '/alone/');
$lock->lock('alone');
$spreads('alone');
same(1, $proxy->mend());

$proxy->inflict(Mishap::LoseRequest, '/one.*other/s');
$lock->lockAll(['one', 'other']);
$spreads('one');
$spreads('other');
same(1, $proxy->mend());

$lock->lock('adopted');
$token = $lock->detach('adopted', 60);
until('the last node has the detached hold', static fn(): bool => value_of($nodes[2], 'adopted') === value_of($nodes[0], 'adopted'));
erase($nodes[2], 'adopted');
same(true, $lock->adopt('adopted', $token));
$spreads('adopted');
done();
--EXPECT--
ok
