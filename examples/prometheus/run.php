<?php

// Scrapes metrics.php under FPM, and has promtool check it and alerts.yml. Run: php examples/prometheus/run.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Child;
use SLock\Testing\Fpm;
use SLock\Testing\Process;
use SLock\Testing\Scratch;

require __DIR__ . '/../support.php';

$fpm = new Fpm();
$holder = new Child('$lock = new SLock(); say($lock->lock("order:3")); hear();');
$holder->expect('order:3');
foreach ([1, 2, 3] as $order) {
    $fpm->run('$lock = new SLock(timeout: 0.05); $lock->lock("order:" . $_GET["order"]);', ['order' => $order])->finish();
}
$holder->finish();

$scrape = $fpm->request(__DIR__ . '/metrics.php')->finish();
echo "A script held order:3 while three requests locked orders 1 to 3. The scrape's counters:\n\n";
echo preg_replace('/^(?!slock_\w+_total).*\n/m', '', $scrape), "\n";

Process::run(['sh', '-c', 'promtool check metrics < "$0"', Scratch::file('scrape', $scrape)]);
echo "promtool accepts the scrape.\n";
Process::run(['promtool', 'check', 'rules', __DIR__ . '/alerts.yml']);
Process::run(['promtool', 'test', 'rules', __DIR__ . '/alerts.test.yml']);
echo "promtool accepts the alert rules, and their tests pass.\n";

$series = [];
preg_match_all('/\bslock_\w+/', (string) file_get_contents(__DIR__ . '/alerts.yml'), $series);
foreach (array_unique($series[0]) as $name) {
    echo $name, str_contains($scrape, "\n{$name}{") ? ' is' : ' is NOT', " in the scrape.\n";
}
