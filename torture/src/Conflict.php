<?php

declare(strict_types=1);

namespace SLock\Torture;

/** Holds that cannot all have been valid at one moment. It is judged once all their outcomes are known. */
final class Conflict
{
    /**
     * @param list<Hold> $holds
     * @param int $excess How many of them must have been over.
     * @param list<Hold> $doomed Those whose process was being killed.
     * @param list<Hold> $lapsed Those that the contract allows to have been lost.
     * @param int $afterFault How many forgetting faults came before it.
     */
    public function __construct(
        private readonly Violation $kind,
        public readonly array $holds,
        private readonly int $excess,
        private readonly array $doomed,
        private readonly array $lapsed,
        public readonly int $afterFault,
    ) {}

    public function isSettled(): bool
    {
        return array_filter($this->holds, static fn(Hold $hold): bool => $hold->outcome === null) === [];
    }

    /** Null if enough of the holders were dead, or had lapsed and did not end up believing otherwise. */
    public function verdict(): ?Violation
    {
        $dead = array_filter($this->doomed, static fn(Hold $hold): bool => !$hold->left);
        $aware = array_filter($this->lapsed, static fn(Hold $hold): bool => $hold->outcome !== Outcome::Released);

        return match (true) {
            $this->suffice([...$dead, ...$aware]) => null,
            $this->kind === Violation::Overlap && $this->suffice([...$dead, ...$this->lapsed]) => Violation::UnreportedLoss,
            default => $this->kind,
        };
    }

    /** @param array<Hold> $over */
    private function suffice(array $over): bool
    {
        return count(array_unique(array_map(spl_object_id(...), $over))) >= $this->excess;
    }
}
