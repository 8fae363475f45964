--TEST--
Money moved through transaction() adds up under every fault, and money moved through synchronized() does not
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'postgres', 'pgbouncer');
Skip::unlessExtension('pdo_sqlite', 'pdo_pgsql');
Skip::underValgrind('all its work is done in other processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';
require __DIR__ . '/../../torture/autoload.php';

$command = [Php::binary(), __DIR__ . '/../../torture/money.php', '--seed=1', '--seconds=1'];
$broken = new Process([...$command, '--database=sqlite', '--broken']);
$output = Process::run([...$command, '--database=pgbouncer'], 120);
check(preg_match('/committed [1-9].*\n  faults: database crash.*\n  violations: none/', $output) === 1, $output);
contains('and the ledger says', $broken->finish(120));
same(1, $broken->wait());

$audit = \SLock\Torture\Money\Audit::violations(...);
[$balances, $ledger] = [[90, 110, 100, 100, 100, 100], [['a', '0', '1', '10']]];
same([], $audit($balances, $ledger, ['a' => 'committed', 'b' => 'declined', 'c' => 'unknown']));
same(2, count($audit($balances, $ledger, ['a' => 'refused', 'b' => 'committed'])));
same(['account 0 is overdrawn'], $audit([-1, 201] + $balances, [['a', '0', '1', '101']], []));
done();
--EXPECT--
ok
