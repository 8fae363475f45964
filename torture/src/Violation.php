<?php

declare(strict_types=1);

namespace SLock\Torture;

enum Violation: int
{
    case Overlap = 0;
    case FallingFence = 1;
    case UnreportedLoss = 2;
    case LostUpdate = 3;
    case Stuck = 4;
    case NeedlessFailure = 5;
    case Crash = 6;
    case Revival = 7;

    public function label(): string
    {
        return match ($this) {
            self::Overlap => 'overlapping holds',
            self::FallingFence => 'falling fence',
            self::UnreportedLoss => 'unreported loss',
            self::LostUpdate => 'lost update',
            self::Stuck => 'stuck name',
            self::NeedlessFailure => 'loss or error without a fault',
            self::Crash => 'crash',
            self::Revival => 'forced or spent hold that came back',
        };
    }
}
