--TEST--
slock list shows holders and waiters, and no name or trace id reaches the terminal as a control code
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

same("[]\n", ends_with(0, slock('list', '--json')));
ends_with(1, slock('list', 'free'));

\SLock::trace("id\e]0;title\x07");
$lock = new \SLock();
$lock->lockAll(['job', "é\e[2J\n\xff\u{202e}\u{9b}"]);
$run = slock('run', '--timeout=inf', 'job', '--', 'true');
await_waiter('job');

$table = ends_with(0, new Process(['sh', '-c', '"$@" 2> /dev/null', 'sh', ...slock_command('list')]));
same(4, substr_count($table, "\n"), $table);
same(1, preg_match('/^job +exclusive +' . getmypid() . ' .*\njob +waiting +\d+ /m', $table), $table);
contains('é\x1b[2J\x0a\xff\xe2\x80\xae\xc2\x9b', $table);
contains('id\x1b]0;title\x07', $table);

[$job] = json_decode(ends_with(0, slock('list', '--json', 'job')), true, flags: JSON_THROW_ON_ERROR);
same([getmypid(), 'inf', 1], [$job['holders'][0]['pid'], $job['holders'][0]['remaining'], count($job['waiters'])]);
same(2, count(json_decode(ends_with(0, slock('list', '--json')), flags: JSON_THROW_ON_ERROR)));
$lock->clean();
ends_with(0, $run);
done();
--EXPECT--
ok
