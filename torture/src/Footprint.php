<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What some processes take, added up. */
final class Footprint implements \Stringable
{
    /** What an allocator may add to a process without a leak. */
    private const SLACK_KIB = 256;

    private readonly int $kib;
    private readonly int $descriptors;
    private readonly int $threads;

    /** @param list<int> $pids */
    public function __construct(private readonly array $pids)
    {
        $status = static fn(string $field): int => array_sum(array_map(static fn(int $pid): int => (int) Proc::status($pid, $field), $pids));
        $this->kib = $status('RssAnon');
        $this->threads = $status('Threads');
        $this->descriptors = array_sum(array_map(Proc::descriptors(...), $pids));
    }

    /** @return list<string> What has grown or changed since then. */
    public function growthSince(self $earlier): array
    {
        return array_keys(array_filter([
            'a process was replaced' => $this->pids !== $earlier->pids,
            'memory grew' => $this->kib > $earlier->kib + (self::SLACK_KIB * count($this->pids)),
            'descriptors grew' => $this->descriptors > $earlier->descriptors,
            'threads grew' => $this->threads > $earlier->threads,
        ]));
    }

    public function __toString(): string
    {
        return number_format($this->kib) . " KiB private, {$this->descriptors} descriptors, {$this->threads} threads";
    }
}
