<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Torture\Helper;

require __DIR__ . '/../autoload.php';

/** @var array{trial: string} $query */
$query = $_GET;
/** @var Trial $trial */
$trial = Helper::decode($query['trial']);
$worker = new Worker($trial);
for ($turn = 0; $turn < 10; $turn++) {
    $worker->turn();
}
