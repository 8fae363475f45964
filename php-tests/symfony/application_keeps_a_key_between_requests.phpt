--TEST--
A Symfony application: a stored Key is asked about, refreshed and released in any number of requests
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    configure_bundle();
    $fpm = fpm();
    $edit = static fn(string $editor, string $call): mixed => json_decode(visit($fpm, 'edit', ['editor' => $editor, 'call' => $call])->finish(), flags: JSON_THROW_ON_ERROR);
    foreach ([1, 2] as $_) {
        same([true, false], [$edit('ann', 'acquire'), $edit('bob', 'acquire')]);
        foreach ([1, 2] as $_) {
            same([true, false, null, true], [$edit('ann', 'isAcquired'), $edit('bob', 'isAcquired'), $edit('ann', 'refresh'), $edit('ann', 'acquire')]);
        }
        $edit('bob', 'release');
        between(500, 600, new_lock()->inspect('page')['holders'][0]['remaining'], 'lease');
        $edit('ann', 'release');
        same(false, $edit('ann', 'isAcquired'));
        free('page');
    }
});
done();
--EXPECT--
ok
