<?php

declare(strict_types=1);

namespace SLock\Torture;

require __DIR__ . '/../autoload.php';

/** @var array{plan: string, serial: string} $query */
$query = $_GET;
/** @var Plan $plan */
$plan = Helper::decode($query['plan']);
mt_srand(crc32("{$plan->order->seed} request {$query['serial']}"));
(new Worker($plan, (int) $query['serial'], Settings::draw($plan)))->work(200, Role::Quick);
