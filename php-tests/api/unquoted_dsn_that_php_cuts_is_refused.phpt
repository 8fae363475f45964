--TEST--
A DSN that php.ini's parser cuts or changes is a ValueError that says to quote it, even if the rest is a valid DSN
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = 'try { new SLock(); echo "made"; } catch (ValueError $error) { echo "refused: ", $error->getMessage(); }';
$run = function (string $value, bool $scanned) use ($code) {
    $file = Scratch::file('slock.ini', "slock.ttl = 3\nslock.dsn = {$value}\n");
    $main = $scanned ? Scratch::file('php.ini') : $file;
    $folder = $scanned ? dirname($file) : Scratch::dir();
    $php = new Process([Php::binary(), '-c', $main, '-d', 'extension=' . Php::library(), '-r', $code], ['PHP_INI_SCAN_DIR' => $folder]);

    return $php->finish();
};
$cut = [
    'redis://a.invalid?db=1',
    'redis://a.invalid;redis://b.invalid',
    'redis://ann:12;hunter2@a.invalid',
    'redis://ann:12=hunter2@a.invalid',
    'redis://:a&hunter2@a.invalid',
    'redis://:a|hunter2@a.invalid',
    'redis://:a"hunter2@a.invalid',
    'flock:///nowhere/a~b',
    'flock:///nowhere/a(b)',
    'shm://a!b',
];
foreach ([false, true] as $scanned) {
    foreach ($cut as $value) {
        $output = $run($value, $scanned);
        check(preg_match('/refused: .*double quotes/', $output) === 1, "{$value} is refused in: {$output}");
        lacks('hunter2', $output);
    }
    foreach (['"redis://:a;b@a.invalid?db=1&timeout=2"', "'flock:///nowhere/a~b'", 'redis://a.invalid redis://b.invalid ; a comment'] as $value) {
        same('made', $run($value, $scanned), $value);
    }
}
done();
--EXPECT--
ok
