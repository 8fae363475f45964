--TEST--
inspect() lists every reader of a shared name
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$readers = [new Peer(), new Peer()];
array_map(fn($reader) => $reader->lockShared('a'), $readers);
$state = new_lock()->inspect('a');
same('shared', $state['mode']);
if (Backend::has('listing')) {
    $pids = array_column($state['holders'], 'pid');
    same([2, []], [count($pids), array_diff(array_column($readers, 'pid'), $pids)]);
}
done();
--EXPECT--
ok
