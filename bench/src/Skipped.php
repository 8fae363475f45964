<?php

declare(strict_types=1);

namespace SLock\Bench;

/** A case needs something that this machine lacks. */
final class Skipped extends \Exception {}
