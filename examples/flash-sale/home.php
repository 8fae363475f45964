<?php

// A page that takes no lock. It only needs a free FPM worker.

declare(strict_types=1);

echo "Welcome\n";
