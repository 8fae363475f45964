<?php

declare(strict_types=1);

namespace SLock\Testing;

// A Child has loaded its own copy of the harness.
if (!function_exists('SLock\Testing\say')) {
    require __DIR__ . '/../../support/autoload.php';
}
require_once __DIR__ . '/functions.php';
require_once __DIR__ . '/Mishap.php';
require_once __DIR__ . '/Proxy.php';
require_once __DIR__ . '/Relay.php';
require_once __DIR__ . '/Tunnel.php';
