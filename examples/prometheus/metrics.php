<?php

// The scrape endpoint. Its figures cover the whole host, so scrape each host once. It shows name patterns: keep it private.
// It needs a free FPM worker, so give it a pool of its own, or use `slock metrics` as docs/monitoring.md shows.

declare(strict_types=1);

$metrics = SLock::metrics();
header('Content-Type: text/plain; version=0.0.4; charset=utf-8');
echo $metrics;
