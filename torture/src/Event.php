<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The kinds of record in a History. */
enum Event: int
{
    /** After the lock was taken. Detail: the Mode. Number: the fence, or 0. Instant: the end of the promised lease. */
    case Enter = 1;

    /** Before the release. Number: the value written, 0 for none, or Counter::REFUSED. */
    case Leave = 2;

    /** After the release. Detail: the Outcome. */
    case End = 3;

    /** Before the process is killed. */
    case Doomed = 4;

    /** After the process has gone. */
    case Dead = 5;

    /** Before a fault on the servers. Detail: its Impact. */
    case Disturbed = 6;

    /** After that has ended. */
    case Restored = 7;

    /** A call threw a BackendException or a LostException before the hold was entered. Instant: when it began. Detail: 1 for a grace period. */
    case Error = 8;

    /** Only counted. Detail: the Fault. */
    case Fault = 9;

    /** Seen by a process itself. Detail: the Violation. */
    case Violation = 10;

    /** Before SIGSTOP. Instant: the earliest time for SIGCONT. */
    case Stopped = 11;

    /** After SIGCONT. */
    case Resumed = 12;

    /** After a name that may be forced was taken, and before its fence shows that the hold still stands. */
    case Granted = 13;

    /** Before forceRelease(). */
    case Forcing = 14;

    /** After it has returned. Detail: 1 if it found a holder. */
    case Forced = 15;
}
