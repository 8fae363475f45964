<?php

// The scrape endpoint. Its figures cover the whole host, so scrape each host once. It shows name patterns: keep it private.

declare(strict_types=1);

$metrics = SLock::metrics();
header('Content-Type: text/plain; version=0.0.4; charset=utf-8');
echo $metrics;
