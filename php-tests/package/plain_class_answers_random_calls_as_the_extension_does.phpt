--TEST--
The plain PHP class and the extension give the same answers to the same random calls
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    mt_srand(1);
    $pick = fn(array $choices) => $choices[mt_rand(0, count($choices) - 1)];
    $lease = fn(?float $left) => $left === null || $left === INF ? (string) $left : round($left, -3);
    $view = fn(?array $lock) => $lock === null ? null : [$lock['mutex'], $lock['mode'], $argv[1] === 'memory://' ? count($lock['holders']) : 0];
    $options = [[], ['reentrant' => true], $argv[1] === 'memory://' ? ['renew' => false, 'ttl' => 5000] : []];
    $locks = array_map(fn(array $own) => new SLock($argv[1], 0, ...$own), $options);
    for ($step = 0; $step < 3000; $step++) {
        [$number, $name, $other, $token] = [mt_rand(0, 2), $pick([1, 'a', 'b/c']), $pick([1, 'd']), "token " . mt_rand(0, 1)];
        [$method, $arguments, $shown] = $pick([
            ['lock', [$name]], ['tryLock', [$name]], ['lockAll', [[$name, $other]]], ['lockShared', [$name]], ['tryLockShared', [$name, 2]],
            ['release', [$name]], ['release', [$other]], ['clean', []], ['holds', [$name]], ['remaining', [$name], $lease],
            ['synchronized', [$name, fn() => 'ran']], ['singleFlight', ['e', fn() => null, fn() => 'built']], ['promote', [$name]], ['demote', [$name]],
            ['extend', [$name, 9000]], ['fence', [$name], is_int(...)], ['forceRelease', [$name]], ['inspect', [$name], $view],
            ['locks', [], fn(array $all) => array_map($view, $all)], ['adopt', [$name, $token]], ['releaseDetached', [$name, $token]],
            ['detachAs', [$name, $token, 7000]], ['extendDetached', [$name, $token, 7000]], ['remainingDetached', [$name, $token], $lease],
        ]) + [2 => fn($value) => $value];
        try {
            $answer = json_encode($shown($locks[$number]->{$method}(...$arguments)));
        } catch (Throwable $thrown) {
            $answer = $thrown::class;
        }
        say("{$step}: object {$number} {$method}" . json_encode($arguments) . " gives {$answer}");
    }
    PHP;
foreach (['memory://', 'flock://' . Scratch::dir()] as $dsn) {
    $run = fn() => explode("\n", (new Child($code, [$dsn], ['error_log' => '/dev/null'], lean: true))->finish());
    [$extension, $plain] = [$run(), Plain::start($run)];
    same(3001, count($extension));
    foreach ($extension as $step => $line) {
        same($line, $plain[$step], "on {$dsn}, after\n" . implode("\n", array_slice($extension, max(0, $step - 25), 25)) . "\nthe answer");
    }
}
done();
--EXPECT--
ok
