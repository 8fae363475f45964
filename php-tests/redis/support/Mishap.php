<?php

declare(strict_types=1);

namespace SLock\Testing;

/** What a Proxy can do to a request. */
enum Mishap: string
{
    /** The connection closes, and Redis never sees the request. */
    case LoseRequest = 'lose request';

    /** Redis runs the request, and the connection closes in place of the reply. */
    case LoseReply = 'lose reply';

    /** Redis runs the request, and the connection stays open and silent for good. */
    case SwallowReply = 'swallow reply';

    /** The request, and all behind it on that connection, waits for Proxy::mend(). */
    case Withhold = 'withhold';
}
