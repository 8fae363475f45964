<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../support/autoload.php';

/**
 * Checks that a lock under the clean DSN keeps out another process under each spelling, and only while it is held.
 *
 * @param list<string> $spellings
 */
function same_lock(string $clean, array $spellings, string $name = 'job'): void
{
    $lock = new \SLock($clean);
    $other = new Child(<<<'PHP'
        while (($dsn = hear()) !== null) {
            $lock = new SLock($dsn);
            say($lock->tryLock($argv[1]) && $lock->release($argv[1]) ? 'free' : 'held');
        }
        PHP, [$name]);
    foreach ($spellings as $dsn) {
        $lock->lock($name);
        $other->send($dsn);
        same('held', $other->read(), $dsn);
        $lock->release($name);
        $other->send($dsn);
        same('free', $other->read(), $dsn);
    }
}
