<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../../support/autoload.php';
require_once __DIR__ . '/functions.php';
require_once __DIR__ . '/Mishap.php';
require_once __DIR__ . '/Proxy.php';
require_once __DIR__ . '/Relay.php';
require_once __DIR__ . '/Tunnel.php';
