--TEST--
A bad value in php.ini warns at start-up, and new SLock() throws rather than use a default
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
$code = 'try { briefly(new SLock())->lock("a"); say("locked"); } catch (ValueError $error) { say("refused: {$error->getMessage()}"); }';
foreach (['slock.dsn' => 'rediz://:hunter2@host.invalid', 'slock.ttl' => '-1', 'slock.timeout' => 'soon'] as $setting => $value) {
    $output = (new Child($code, ini: [$setting => $value] + ['slock.dsn' => 'shm://'], wrapper: $shm->wrapper()))->finish();
    check(preg_match("/Warning.*{$setting}.*refused: .*{$setting}/s", $output) === 1, "a warning and a refusal are in: {$output}");
    lacks('hunter2', $output);
}
$output = (new Child($code, ini: ['slock.dsn' => 'shm://', 'slock.patterns[]' => 'order:*'], wrapper: $shm->wrapper()))->finish();
contains('refused: The setting slock.patterns[] must be one value', $output);
same([], $shm->files());
done();
--EXPECT--
ok
