<?php

declare(strict_types=1);

namespace SLock\Torture;

/** @var array{request: string, names: string, dsns: array<string, string|list<string>>} $query */
$query = $_GET;
$request = (int) $query['request'];

// These are left to the destructor, or to the end of the request.
$local = new \SLock();
for ($index = 0; $index < (int) $query['names']; $index++) {
    $local->lock("order:{$request}:{$index}");
}
foreach ($query['dsns'] as $dsn) {
    $lock = new \SLock($dsn);
    $name = $lock->lock("Order {$request}");
    if (($request % 10) === 0 && is_string($dsn) && str_starts_with($dsn, 'redis')) {
        $lock->fence($name);
    }
    $lock->release($name);
}
echo 'ok';
if (($request % 1000) === 999) {
    // A fatal error, which skips the destructor.
    ini_set('memory_limit', '16M');
    echo str_repeat('x', 32 << 20);
}
