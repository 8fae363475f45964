<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The ways in which a BrokenLock is broken. */
enum Defect: string
{
    case Overlap = 'overlap';
    case Fence = 'fence';
    case Silence = 'silence';
    case Leak = 'leak';
}
