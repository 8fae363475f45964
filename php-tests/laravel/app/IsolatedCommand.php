<?php

declare(strict_types=1);

namespace App;

use Illuminate\Console\Command;
use Illuminate\Contracts\Console\Isolatable;

final class IsolatedCommand extends Command implements Isolatable
{
    /** @var string */
    protected $signature = 'import';

    public function handle(): void
    {
        echo "import runs\n";
        fgets(STDIN);
    }
}
