--TEST--
A subclass's destructor can tell exit from a return, an exception and the script's end
--FILE--
<?php

final class Witness extends SLock
{
    public function __construct(private readonly string $cause) {}

    public function __destruct()
    {
        echo $this->cause, ': ', json_encode($this->isDestroyedByExit()), "\n";
    }
}

function ending(Witness $_witness, Closure $end): void
{
    $end();
}

$global = new Witness('end');
ending(new Witness('return'), time(...));
try {
    ending(new Witness('exception'), fn() => throw new Exception());
} catch (Exception $thrown) {
    unset($thrown);
}
ending(new Witness('exit'), fn() => exit());
--EXPECT--
return: false
exception: false
exit: true
end: false
