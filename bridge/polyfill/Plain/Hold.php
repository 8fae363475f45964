<?php

declare(strict_types=1);

namespace SLock\Plain;

use SLock\LostException;

/**
 * One hold, or the wish for one while its caller waits.
 *
 * @internal
 * @phpstan-import-type Holder from \SLock
 */
final class Hold
{
    public static ?string $currentTrace = null;

    public int $depth = 1;
    public float $since = 0.0;
    public float $ends = INF;
    public ?int $fence = null;
    public ?LockFile $file = null;

    /** Set while it is detached. */
    public ?string $token = null;

    public bool $wasForced = false;

    /** Its object was destroyed by the end of the request, until which it lasts. */
    public bool $isLeftOver = false;

    /** @var ?\WeakReference<\Fiber> Null outside any fiber. */
    private readonly ?\WeakReference $fiber;
    private readonly ?string $trace;
    private readonly bool $followsFatalError;

    /** @param int $owner The number of its object; 0 while it is detached. */
    public function __construct(
        public int $owner,
        public readonly int|string $name,
        public readonly string $identity,
        public bool $shared,
    ) {
        $fiber = \Fiber::getCurrent();
        $this->fiber = $fiber === null ? null : \WeakReference::create($fiber);
        $this->since = self::now();
        $this->trace = self::$currentTrace;
        $this->followsFatalError = self::hadFatalError();
    }

    public static function now(): float
    {
        return (float) hrtime(true) / 1e9;
    }

    public function stands(): bool
    {
        return !$this->wasForced && self::now() < $this->ends && $this->file?->isAtItsPath() !== false;
    }

    public function isOfThisFiber(): bool
    {
        return $this->fiber === null ? \Fiber::getCurrent() === null : $this->fiber->get() === (\Fiber::getCurrent() ?? false);
    }

    public function hasFiberEnded(): bool
    {
        $fiber = $this->fiber?->get();

        return $this->fiber !== null && ($fiber === null || $fiber->isTerminated());
    }

    /** The code that took it can't go on, so it keeps out other processes but not the rest of this request. */
    public function isAbandoned(): bool
    {
        return $this->token === null && ($this->isLeftOver || !$this->followsFatalError && self::hadFatalError());
    }

    public function loss(): LostException
    {
        $cause = match (true) {
            $this->wasForced => 'it was released by force',
            $this->file !== null => 'its file was deleted or moved',
            default => 'its lease ran out, or it reached its maxHold',
        };
        $loss = new LostException('The lock "' . addcslashes((string) $this->name, "\0..\37\"\\\177") . "\" was lost: {$cause}.");
        $loss->mutex = $this->name;

        return $loss;
    }

    /** @return Holder */
    public function describe(): array
    {
        return [
            'pid' => (int) getmypid(),
            'host' => (string) gethostname(),
            'script' => get_included_files()[0] ?? null,
            'trace' => $this->trace,
            'age' => self::now() - $this->since,
            'remaining' => $this->ends - self::now(),
        ];
    }

    private static function hadFatalError(): bool
    {
        return ((error_get_last()['type'] ?? 0) & (E_ERROR | E_PARSE | E_COMPILE_ERROR | E_USER_ERROR)) !== 0;
    }
}
