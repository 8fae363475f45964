<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** The call didn't wait, because $maxWaiters others do. */
class QueueFullException extends TimeoutException {}
