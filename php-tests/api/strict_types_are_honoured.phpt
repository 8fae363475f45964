--TEST--
With strict_types, only an integer for a float is coerced
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$script = Scratch::file('strict.php', <<<'PHP'
    <?php declare(strict_types=1);
    $lock = new SLock();
    foreach ([[1.0], ['a', '1'], ['a', 1]] as $arguments) {
        try {
            echo $lock->lock(...$arguments), "\n";
        } catch (TypeError) {
            echo "TypeError\n";
        }
    }
    PHP);
same("TypeError\nTypeError\na\n", Process::run([...Php::command(), $script]));
done();
--EXPECT--
ok
