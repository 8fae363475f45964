--TEST--
Each event is one line of JSON, with any bytes in names and many writers
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$log = new EventLog();
$code = <<<'PHP'
    $lock = new_lock();
    SLock::trace("\"}\n{\"event\":\"forged\"}\xff");
    for ($byte = 0; $byte < 256; $byte++) {
        $lock->release($lock->lock(str_repeat(chr($byte), 1000)));
    }
    PHP;
$ini = ['slock.log' => $log->path, 'slock.log_level' => 'debug', 'slock.long_hold' => 100];
$writers = array_map(fn() => new Child($code, ini: $ini), range(1, 3));
array_map(fn($writer) => same('', $writer->finish()), $writers);
same(['acquire' => 768, 'release' => 768], array_count_values(array_column($log->events(), 'event')));
done();
--EXPECT--
ok
