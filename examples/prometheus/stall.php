<?php

// Stalls an FPM pool behind one hung holder, and shows which alerts fire. Run: php examples/prometheus/stall.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Fpm;
use SLock\Testing\Process;
use SLock\Testing\Scratch;

use function SLock\Testing\free_port;
use function SLock\Testing\until;

require __DIR__ . '/../support.php';

const WORKERS = 6;

/** `slock metrics` reads the statistics' file, so it needs no FPM worker. */
function scrape(): string
{
    return start(__DIR__ . '/../../bin/slock', 'metrics')->finish();
}

/** Has promtool check that exactly these alerts fire if a minute of scrapes look like this one. */
function check_alerts(string $scrape, string ...$alerts): void
{
    $samples = [];
    preg_match_all('/^(slock_\S+) (\S+)$/m', $scrape, $samples, PREG_SET_ORDER);
    $test = [
        'interval' => '15s',
        'input_series' => array_map(static fn(array $sample): array => ['series' => $sample[1], 'values' => "{$sample[2]}+0x4"], $samples),
        'promql_expr_test' => [[
            'expr' => 'count by (alertname) (ALERTS{alertstate="firing"})',
            'eval_time' => '1m',
            'exp_samples' => array_map(static fn(string $alert): array => ['labels' => "{alertname=\"{$alert}\"}", 'value' => 1], $alerts),
        ]],
    ];
    $suite = ['rule_files' => [__DIR__ . '/alerts.yml'], 'evaluation_interval' => '15s', 'tests' => [$test]];
    Process::run(['promtool', 'test', 'rules', Scratch::file('test.yml', json_encode($suite, JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES))]);
    echo preg_replace('/^(?!slock_(holders|waiters|oldest)).*\n/m', '', $scrape), 'Alerts: ', implode(', ', $alerts) ?: 'none', "\n\n";
}

$fpm = new Fpm(WORKERS);
$port = free_port();
$supplier = stream_socket_server("tcp://127.0.0.1:{$port}") ?: throw new \RuntimeException('Cannot listen.');
$holder = $fpm->run('$lock = new SLock(); $lock->lock("order:1"); say("held"); fgets(fsockopen("127.0.0.1", $_GET["port"]));', ['port' => $port]);
$holder->read();
$waiters = array_map(static fn(): object => $fpm->run('$lock = new SLock(timeout: 60); $lock->lock("order:1");'), range(2, WORKERS));
until('the hold is 5 seconds old', static fn(): bool => preg_match('/^slock_oldest_hold_seconds\S+ ([5-9]|\d\d)/m', scrape()) === 1, interval: 1.0);
echo "One request holds order:1 and waits for a supplier that doesn't answer. All other workers wait for the lock.\n";
check_alerts(scrape(), 'SLockHolderStalls', 'SLockWaitersPileUp');

// This accepts the holder's connection and closes it at once.
stream_socket_accept($supplier);
foreach ([$holder, ...$waiters] as $request) {
    $request->finish();
}
// A request's answer may come before its release.
until('the last order has let go', static fn(): bool => preg_match('/^slock_holders\S+ 0$/m', scrape()) === 1);
echo "The supplier has hung up.\n";
check_alerts(scrape());
