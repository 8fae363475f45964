<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../../support/autoload.php';
require_once __DIR__ . '/functions.php';
