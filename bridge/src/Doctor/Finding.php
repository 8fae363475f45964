<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/** The outcome of one check. */
final class Finding
{
    public const OK = 'ok';
    public const WARNING = 'warning';
    public const FAILURE = 'failure';

    /** @param ?string $mend Null if there is nothing to do, or if the message says what. */
    private function __construct(
        public readonly string $level,
        public readonly string $check,
        public readonly string $message,
        public readonly ?string $mend,
    ) {}

    public static function ok(string $check, string $message): self
    {
        return new self(self::OK, $check, $message, null);
    }

    public static function warning(string $check, string $message, ?string $mend): self
    {
        return new self(self::WARNING, $check, $message, $mend);
    }

    public static function failure(string $check, string $message, ?string $mend): self
    {
        return new self(self::FAILURE, $check, $message, $mend);
    }
}
