<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What a holder learnt at the end of its hold. */
enum Outcome: int
{
    /** release() returned true and logged nothing. */
    case Released = 0;

    /** release() threw a LostException. */
    case Lost = 1;

    /** release() could not reach the back end, and wrote that to the error log. */
    case Logged = 2;

    /** Its request or process ended first. */
    case Gone = 3;
}
