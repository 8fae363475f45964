<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A PHP process with slock loaded. Its say() reaches read() and expect(); send() reaches its hear(). */
class Child extends Process
{
    /**
     * @param string $code PHP without the opening tag.
     * @param list<string|int|float> $args Its $argv, from index 1.
     * @param array<string, string|int|float> $ini
     * @param list<string> $wrapper Runs PHP: Process::asUser(…), say, or ['unshare', …].
     * @param bool $lean See Php::command().
     */
    public function __construct(string $code, array $args = [], array $ini = [], array $wrapper = [], bool $lean = false)
    {
        $script = Scratch::file('child.php', Php::script($code));
        parent::__construct([...$wrapper, ...Php::command($ini, $lean), $script, ...array_map(strval(...), $args)]);
    }
}
