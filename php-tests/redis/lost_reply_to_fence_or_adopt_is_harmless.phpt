--TEST--
A fence or an adoption whose reply is lost gives its result or an error, never a wrong answer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$proxy = new Proxy($redis);
$lock = new_lock(dsn: $proxy->dsn(), ttl: 600);
$other = new_lock();
works($lock);
$other->lock('a');
same(true, $lock->adopt('a', $other->detach('a', 600)));
$earlier = $lock->fence('a');
$lock->release('a');
$despite = static function (callable $call) use ($proxy): mixed {
    $proxy->inflict(Mishap::LoseReply);
    try {
        return $call();
    } catch (BackendException) {
        return $call();
    } finally {
        same(1, $proxy->mend());
    }
};

$other->lock('a');
$token = $other->detach('a', 600);
same(true, $despite(static fn(): bool => $lock->adopt('a', $token)), 'adopt');
$fence = $despite(static fn(): int => $lock->fence('a'));
check($fence > $earlier, 'the fence rose');
same($fence, $lock->fence('a'));
$token = $despite(static fn(): string => $lock->detach('a', 600));
same([true, true], [$other->adopt('a', $token), $other->release('a')]);
done();
--EXPECT--
ok
