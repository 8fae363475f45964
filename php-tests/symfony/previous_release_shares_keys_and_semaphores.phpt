--TEST--
Symfony: Keys that 0.3.0 stored keep working, and its weights count towards a semaphore's limit, as ours do for it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessBridgeOf('0.3.0');
SLock\Testing\Skip::unless(SLock\Testing\env('SLOCK_OLD_SO') !== null, 'needs a build of SLock 0.3.0; set SLOCK_OLD_SO');
--FILE--
<?php

namespace SLock\Testing;

use SLock\Bridge\Symfony\SLockSemaphoreStore;
use SLock\Bridge\Symfony\SLockStore;
use Symfony\Component\Lock\Exception\LockReleasingException;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Semaphore\Semaphore;

require __DIR__ . '/support.php';

$old = bridge_of('0.3.0');
$code = <<<'PHP'
    use SLock\Bridge\Symfony\{SLockSemaphoreStore, SLockStore};
    use SLock\Testing\Backend;
    use Symfony\Component\{Lock, Semaphore};
    error_reporting(E_ALL & ~E_DEPRECATED);
    set_include_path('/usr/share/php');
    require "{$argv[1]}/autoload.php";
    require_once getenv('SYMFONY_AUTOLOAD') ?: 'Symfony/Component/Lock/autoload.php';
    require_once getenv('SYMFONY_AUTOLOAD') ?: 'Symfony/Component/Semaphore/autoload.php';
    $place = [Backend::dsn(), Backend::prefix()];
    $take = fn(Semaphore\Key $key) => (new Semaphore\Semaphore($key, new SLockSemaphoreStore(...$place), 600, false))->acquire();
    (new Lock\Lock($lock = new Lock\Key('job'), new SLockStore(...$place), 600, false))->acquire();
    say((int) $take($three = new Semaphore\Key('pool', 6, 3)));
    hear();
    say((int) $take(new Semaphore\Key('pool', 6, 2)));
    say(base64_encode(serialize([$lock, $three])));
    PHP;

on_back_ends(static function () use ($old, $code): void {
    $worker = new Child($code, [$old], wrapper: Php::withLibrary(env('SLOCK_OLD_SO')));
    $worker->expect('1');
    same(3, free_weight('pool', 6));
    $two = semaphores()->createSemaphore('pool', 6, 2);
    same(true, $two->acquire());
    $worker->send();
    $worker->expect('0');
    $stored = base64_decode($worker->read(), true);
    same('', $worker->finish());

    [$lock, $three] = unserialize($stored);
    $semaphore = new Semaphore($three, new SLockSemaphoreStore(Backend::dsn(), Backend::prefix()), 600, false);
    same([true, null, 1], [$semaphore->isAcquired(), $semaphore->refresh(), free_weight('pool', 6)]);
    same([null, 4], [$semaphore->release(), free_weight('pool', 6)]);

    $elsewhere = new LockFactory(new SLockStore(Backend::dsn(), 'other:'));
    throws(LockReleasingException::class, $elsewhere->createLockFromKey($lock, 600, false)->release(...));
    held('job');
    symfony()->createLockFromKey($lock)->release();
    free('job');
});
done();
--EXPECT--
ok
