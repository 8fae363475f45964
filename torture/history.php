<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Options;

use function SLock\Testing\say;

require __DIR__ . '/autoload.php';

const HISTORY_USAGE = <<<'TEXT'
    Usage: php torture/history.php [OPTION...] FOLDER FROM TO

    Prints the history and the notes that run.php kept in that folder, between two of its times.

      --name=NAME  Leave out the holds of other names, and the processes that never held this one
    TEXT;

Options::main(HISTORY_USAGE, static function (Options $options): bool {
    if (count($options->operands) !== 3 || !is_file("{$options->operands[0]}/history")) {
        throw new \RuntimeException('Name a folder with a history, and two times. See --help.');
    }
    [$folder, $from, $to] = $options->operands;
    array_map(say(...), (new Excerpt($folder, floatval($from), floatval($to), $options->choices('name', Plan::NAMES) ?? Plan::NAMES))->lines());

    return true;
});
