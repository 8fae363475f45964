<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\Lock\Key;

final class Publish
{
    public function __construct(
        public readonly Key $key,
    ) {}
}
