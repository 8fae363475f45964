--TEST--
Children forked beside the renewal thread renew their own holds and leave the connection of the parent alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$parent = new Child(<<<'PHP'
    $lock = new_lock(ttl: 0.6);
    $lock->lockAll(range(1, 200));
    for ($child = 0; $child < 40; $child++) {
        if (pcntl_fork() === 0) {
            $lock->lock("child{$child}");
            usleep($child % 10 === 0 ? 800_000 : 0);
            exit(!$lock->tryLock(1) && $lock->release("child{$child}") ? 0 : 1);
        }
        $lock->synchronized('own', fn() => usleep(20_000));
    }
    for ($passed = 0; pcntl_wait($status) > 0; $passed += (int) ($status === 0));
    say("{$passed} children, " . count(array_filter(range(1, 200), $lock->holds(...))) . ' holds');
    hear();
    if (pcntl_fork() === 0) {
        say($lock->lock('orphan'));
    }
    hear();
    PHP);
$parent->expect('40 children, 200 holds');
$parent->send();
$parent->expect('orphan');
$parent->kill();
until('the holds of the parent expire', static fn(): bool => count(new_lock()->locks()) === 1, 2);
throughout(0.8, static fn() => held('orphan'));
done();
--EXPECT--
ok
