--TEST--
A Symfony application: a name may have its own DSN, and what would leave a lock elsewhere is refused
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Console\Input\ArgvInput;

require __DIR__ . '/support.php';

$error = static fn(string ...$command): string => preg_replace('/\s+/', ' ', console(...$command)->finish());
Backend::choose('shm', Backend::start('shm'));

configure_application('');
contains('"dsn" under "slock" must be configured', $error('list'));
configure_bundle("locks: { reprot: 'shm://' }");
contains('"slock.locks" names "reprot"', $error('list'));

$elsewhere = Backend::start('shm');
configure_bundle("renew: false, locks: { report: '{$elsewhere}' }");
$holders = [console('app:hold', 'report'), console('app:hold', 'invoice'), console('app:import')];
array_map(static fn(Process $holder) => $holder->expect('locked'), $holders);
same(['report'], array_column(new_lock(dsn: $elsewhere)->locks(), 'mutex'));
same(['app:import', 'invoice'], array_column(new_lock()->locks(), 'mutex'));
between(200, 300, new_lock()->inspect('invoice')['holders'][0]['remaining'], 'the lease without renewal');
same(INF, new_lock()->inspect('app:import')['holders'][0]['remaining'], "a command's lease");

if (!method_exists(ArgvInput::class, 'getRawTokens')) {
    putenv('APP_LOADS_TRAIT_EARLY=1');
    contains('would lock without SLock', $error('app:import'));
}
done();
--EXPECT--
ok
