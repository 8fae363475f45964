<?php

declare(strict_types=1);

namespace SLock\Torture;

/**
 * A stretch of a kept history, with its notes, as text.
 *
 * @phpstan-import-type Record from History
 */
final class Excerpt
{
    /** @var list<array{float, int, string}> The time, the process (0 for the servers), and what happened. */
    private array $events = [];

    /** @var array<int, true> The processes to show. */
    private array $pids = [0 => true];

    /** @param list<string> $names */
    public function __construct(
        string $folder,
        private readonly float $from,
        private readonly float $to,
        private readonly array $names,
    ) {
        (new History("{$folder}/history"))->replay($this->read(...));
        foreach (@file("{$folder}/notes", FILE_IGNORE_NEW_LINES) ?: [] as $note) {
            [$time, $pid, $text] = explode(' ', $note, 3) + ['', '', ''];
            $this->events[] = [floatval($time), (int) $pid, $text];
        }
        sort($this->events);
    }

    /** @return list<string> */
    public function lines(): array
    {
        $shown = array_filter($this->events, fn(array $event): bool => $event[0] >= $this->from && $event[0] <= $this->to && isset($this->pids[$event[1]]));

        return array_values(array_map(static fn(array $event): string => sprintf('%.3f %6s %s', $event[0], $event[1] ?: '', $event[2]), $shown));
    }

    /** @param Record $record */
    private function read(array $record): void
    {
        ['time' => $time, 'pid' => $pid, 'detail' => $detail] = $record;
        [$event, $name] = [Event::from($record['event']), Plan::NAMES[$record['name']]];
        $isOfName = in_array($event, [Event::Enter, Event::Leave, Event::End, Event::Granted, Event::Forcing, Event::Forced], true);
        if ($time < $this->from || $time > $this->to || $event === Event::Error || ($isOfName && !in_array($name, $this->names, true))) {
            return;
        }
        $this->pids += $isOfName ? [$pid => true] : [];
        $this->events[] = [$time, $pid, $event->name . ($isOfName ? " {$name} " : ' ') . match ($event) {
            Event::Enter => Mode::from($detail)->name . ($record['route'] > 0 ? ', remote' : '') . ", fence {$record['number']}",
            Event::End => Outcome::from($detail)->name,
            Event::Disturbed => Impact::from($detail)->name,
            Event::Fault => Fault::from($detail)->label(),
            Event::Violation => Violation::from($detail)->label(),
            default => '',
        }];
    }
}
