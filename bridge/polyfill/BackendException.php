<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** The back end is down, refuses, is full or is unusable. */
class BackendException extends Exception {}
