<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** This back end cannot do that safely. */
class UnsupportedException extends Exception {}
