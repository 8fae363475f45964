<?php

declare(strict_types=1);

namespace SLock\Torture;

/** One hold, as the history tells it. */
final class Hold implements \Stringable
{
    public bool $left = false;
    public ?Outcome $outcome = null;

    /** Whether it lasted from before a force until after that had succeeded. */
    public bool $wasForced = false;

    /** @var list<Conflict> Those it was part of, until its outcome is known. */
    public array $conflicts = [];

    /**
     * @param float $promise Until when remaining() said that it would last.
     * @param bool $isRemote Whether the holder is among those whom a partition cuts off.
     */
    public function __construct(
        public readonly int $pid,
        public readonly int $name,
        public readonly Mode $mode,
        public readonly float $entered,
        public readonly float $promise,
        public readonly int $fence,
        public readonly bool $isRemote,
    ) {}

    public function __toString(): string
    {
        return sprintf(
            '[%s hold of "%s" by %s at %.6f, promised until %.6f, fence %d, %s]',
            $this->mode->name,
            Plan::NAMES[$this->name],
            $this->pid . ($this->isRemote ? ' (remote)' : ''),
            $this->entered,
            $this->promise,
            $this->fence,
            $this->outcome->name ?? 'open',
        );
    }
}
