--TEST--
The plain PHP class refuses what only the extension can do, and takes lock files for shm:// only where there is no extension
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$run = fn(string $code, array $ini = [], array $wrapper = []) => Plain::start(fn() => (new Child(
    'try { ' . $code . ' } catch (Throwable $thrown) { echo $thrown::class, ": ", $thrown->getMessage(); }',
    ini: $ini,
    wrapper: $wrapper,
    lean: true,
))->finish());
$backend = 'echo (new slock())->effectiveSettings()["backend"];';
$folder = Scratch::dir();

$refusals = $run('foreach ([null, "shm://", "redis://:sesame@127.0.0.1:1", "mysql://127.0.0.1:1", ["memory://", "memory://"]] as $dsn) {
    try { new SLock($dsn); } catch (LogicException|ValueError $refusal) { say($refusal->getMessage()); }
}');
same([5, 4], [substr_count($refusals, "\n"), substr_count($refusals, 'pie install')]);
lacks('sesame', $refusals);
contains('UnsupportedException', $run('new SLock("memory://", onLost: print_r(...));'));
contains('UnsupportedException', $run('SLock::stats();', ['slock.dsn' => "flock://{$folder}"]));
contains('Keep it in a variable', $run('(new SLock("memory://"))->lock("a");'));
contains('not allowed', $run('serialize(new SLock("memory://"));'));

// php.ini counts as it does with the extension. The extension never sees a .env file, so that may not name what others could share.
same('memory', $run("putenv('SLOCK_DSN=memory://'); {$backend}"));
contains('may lock elsewhere', $run("putenv('SLOCK_DSN=flock://{$folder}'); {$backend}"));
same('flock', $run($backend, wrapper: ['env', "SLOCK_DSN=flock://{$folder}"]));
$run('(new SLock())->synchronized("job", time(...));', ['slock.dsn' => "flock://{$folder}", 'slock.prefix' => 'app.']);
same(["{$folder}/app.job"], glob("{$folder}/*"));

// A constant in the class's namespace hides PHP's own.
$windows = 'define("SLock\Plain\PHP_OS_FAMILY", "Windows"); putenv("ProgramData=' . $folder . '"); $lock = new SLock();';
$holder = Plain::start(fn() => new Child($windows . 'say($lock->lock("Order:1")); hear();'));
$holder->expect('Order:1');
same('[false,true]', $run($windows . 'echo json_encode([$lock->tryLock("Order:1"), $lock->tryLock("order:1")]);'));
same(2, count(preg_grep('~/__slock__[0-9a-f]{48}$~', glob("{$folder}/slock/*/*"))));
contains('pie install', $run($windows . 'new SLock("redis://127.0.0.1:1");'));
done();
--EXPECT--
ok
