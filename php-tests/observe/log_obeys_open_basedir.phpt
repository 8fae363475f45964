--TEST--
A script cannot point the log, a table or lock files outside open_basedir
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$inside, $outside] = [Scratch::dir(), Scratch::dir()];
$child = new Child(<<<'PHP'
    [, $inside, $outside] = $argv;
    ini_set('display_errors', '0');
    $lock = new_lock();
    ini_set('open_basedir', $inside);
    ini_set('slock.log_level', 'debug');
    say(json_encode([ini_set('slock.log', "{$inside}/log"), ini_set('slock.log', "{$outside}/log")]));
    $lock->lock('a');
    foreach (["flock://{$outside}", "shm://{$outside}/table"] as $dsn) {
        try {
            briefly(new SLock($dsn))->lock('a');
        } catch (ValueError | SLock\BackendException $refusal) {
            say(json_encode(str_contains($refusal->getMessage(), 'open_basedir')));
        }
    }
    say(SLock\Testing\throws(ValueError::class, fn() => new SLock('flock:///dev/shm/slock.named-like-a-table'))->getMessage());
    PHP, [$inside, $outside]);
same("[\"\",false]\ntrue\ntrue\nThe DSN's path must be within open_basedir.\n", $child->finish());
same([['.', '..', 'log'], ['.', '..']], [scandir($inside), scandir($outside)]);
done();
--EXPECT--
ok
