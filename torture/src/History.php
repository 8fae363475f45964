<?php

declare(strict_types=1);

namespace SLock\Torture;

use function SLock\Testing\now;

/**
 * One file to which all processes append, so that the kernel puts their events in one order.
 *
 * A record is a single write that never spans two pages, so SIGKILL cannot tear it.
 *
 * @phpstan-type Record array{event: int, name: int, detail: int, route: int, pid: int, time: float, number: int, instant: float}
 */
final class History
{
    private const SIZE = 32;

    /** @var resource */
    private mixed $file;

    /** Which of the plan's DSNs this process uses. */
    public int $route = 0;

    private int $pid;
    private int $offset = 0;

    public function __construct(private readonly string $path)
    {
        $this->file = fopen($path, 'ae') ?: throw new \RuntimeException("Cannot write {$path}.");
        $this->pid = posix_getpid();
    }

    /** Records an event of the process that opened the history. */
    public function add(Event $event, int $name = 0, int $detail = 0, int $number = 0, float $instant = 0.0): void
    {
        $this->write(pack('CCCCVdqd', $event->value, $name, $detail, $this->route, $this->pid, now(), $number, $instant));
    }

    /** Records what is done to another process. */
    public function about(int $pid, Event $event, int $detail = 0, float $instant = 0.0): void
    {
        $this->write(pack('CCCxVdqd', $event->value, 0, $detail, $pid, now(), 0, $instant));
    }

    public function count(Fault $fault): void
    {
        $this->add(Event::Fault, detail: $fault->value);
    }

    /**
     * Passes on the records that were added since the last call.
     *
     * @param \Closure(Record): void $reader
     */
    public function replay(\Closure $reader): void
    {
        clearstatcache();
        $end = (int) filesize($this->path);
        while ($this->offset < $end) {
            $chunk = (string) file_get_contents($this->path, offset: $this->offset, length: min($end - $this->offset, 1 << 20));
            for ($at = 0; $at < strlen($chunk); $at += self::SIZE) {
                /** @var Record $record */
                $record = unpack('Cevent/Cname/Cdetail/Croute/Vpid/dtime/qnumber/dinstant', $chunk, $at);
                $reader($record);
            }
            $this->offset += strlen($chunk);
        }
    }

    private function write(string $record): void
    {
        if (fwrite($this->file, $record) !== self::SIZE) {
            throw new \RuntimeException("Cannot write {$this->path}: is the disk full?");
        }
    }
}
