--TEST--
Composer installs the package without the extension, with the stub and a class that locks where it can
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('composer');
Skip::unlessExtension('session');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$project = Scratch::dir();
file_put_contents("{$project}/composer.json", json_encode([
    'repositories' => [['type' => 'path', 'url' => dirname(__DIR__, 2) . '/bridge', 'options' => ['symlink' => false]], ['packagist.org' => false]],
    'require' => ['slock/bridge' => '@dev'],
    'config' => ['platform' => ['ext-slock' => false]],
]));
$environment = ['COMPOSER_HOME=' . Scratch::dir(), 'COMPOSER_DISABLE_NETWORK=1', 'COMPOSER_ALLOW_SUPERUSER=1'];
Process::run(['env', ...$environment, 'composer', 'install', '--no-interaction', '--classmap-authoritative', "--working-dir={$project}"], 120);

$script = Scratch::file('app.php', "<?php require '{$project}/vendor/autoload.php';" . <<<'PHP'
    session_set_save_handler(new SLock\Bridge\Session\LockingHandler(new SessionHandler()));
    session_save_path(__DIR__);
    try {
        echo session_start() ? 'started' : 'failed';
    } catch (LogicException $refusal) {
        echo $refusal->getMessage();
    }
    echo interface_exists(SLock\Locker::class) && new SLock\TimeoutException() instanceof SLock\Exception ? ' with the types' : '';
    PHP);
$without = Process::run([Php::binary(), '-n', $script]);
contains('has not loaded the slock extension', $without);
contains('with the types', $without);
same('started with the types', Process::run([Php::binary(), '-n', '-d', 'slock.dsn=flock://' . Scratch::dir(), $script]));
same('7', Process::run([Php::binary(), '-n', '-r', "require '{$project}/vendor/autoload.php'; \$lock = new slock('memory://'); echo \$lock->lock(7);"]));
check(is_file("{$project}/vendor/slock/bridge/stubs/slock.stub.php"), 'the stub is installed');
same('started with the types', Process::run([...Php::command(), $script]));
if (env('SLOCK_OLD_SO') !== null) {
    contains('older than the package', Process::run([Php::binary(), '-n', '-d', 'extension=' . env('SLOCK_OLD_SO'), $script]));
}
done();
--EXPECT--
ok
