<?php

declare(strict_types=1);

namespace SLock\Testing;

/** What a Proxy can do to a request, or to a pushed message. */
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

    /** Redis runs the request, and the reply, and all behind it on that connection, waits for Proxy::mend(). */
    case WithholdReply = 'withhold reply';

    /** A RESP3 push that matches the pattern is dropped, and the connection goes on. */
    case LosePush = 'lose push';
}
