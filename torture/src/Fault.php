<?php

declare(strict_types=1);

namespace SLock\Torture;

enum Fault: int
{
    case Kill = 0;
    case Stop = 1;
    case Fork = 2;
    case Quit = 3;
    case Reload = 4;
    case Restart = 5;
    case Freeze = 6;
    case Cut = 7;
    case LoseReplies = 8;
    case Disconnect = 9;
    case FlushScripts = 10;
    case KillMaster = 11;
    case FreezeMaster = 12;
    case Switchover = 13;
    case Reshard = 14;
    case Flush = 15;
    case Evict = 16;
    case Stall = 17;
    case StallReplica = 18;
    case Pause = 19;

    /** Its name on the command line, such as kill-master. */
    public function option(): string
    {
        return strtolower((string) preg_replace('/\B[A-Z]/', '-$0', $this->name));
    }

    public function label(): string
    {
        return match ($this) {
            self::Kill => 'SIGKILL',
            self::Stop => 'SIGSTOP',
            self::Fork => 'fork while holding',
            self::Quit => 'exit or fatal error while holding',
            self::Reload => 'FPM reload',
            self::Restart => 'server restart',
            self::Freeze => 'stall shorter than a lease',
            self::Cut => 'partition',
            self::LoseReplies => 'lost replies',
            self::Disconnect => 'connections killed',
            self::FlushScripts => 'script flush',
            self::KillMaster => 'failover from a dead master',
            self::FreezeMaster => 'failover from a frozen master',
            self::Switchover => 'failover from a running master',
            self::Reshard => 'slot moved',
            self::Flush => 'flush',
            self::Evict => 'eviction',
            self::Stall => 'stall longer than a lease',
            self::StallReplica => 'stalled replica',
            self::Pause => 'write pause longer than a lease',
        };
    }
}
