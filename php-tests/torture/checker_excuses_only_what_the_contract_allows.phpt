--TEST--
The checker excuses an overlap only for a holder that died, or that lapsed and was told
--FILE--
<?php

namespace SLock\Torture;

use function SLock\Testing\done;
use function SLock\Testing\same;

require __DIR__ . '/../../torture/autoload.php';

$record = static fn(Event $event, int $pid, float $time, int $detail = 0, int $number = 0, float $instant = 0.0): array => [
    'event' => $event->value,
    'name' => 1,
    ...compact('pid', 'time', 'detail', 'number', 'instant'),
];
$enter = static fn(int $pid, float $time, int $fence = 0, Mode $mode = Mode::Exclusive): array => [$record(Event::Enter, $pid, $time, $mode->value, $fence, $time + 1)];
$end = static fn(int $pid, float $time, Outcome $outcome = Outcome::Released, int $wrote = 0): array => [
    $record(Event::Leave, $pid, $time, number: $wrote),
    $record(Event::End, $pid, $time, $outcome->value),
];
$visit = static fn(int $pid, float $time, int $fence = 0, Mode $mode = Mode::Exclusive, int $wrote = 0): array => [...$enter($pid, $time, $fence, $mode), ...$end($pid, $time, wrote: $wrote)];
$disturb = static fn(int $pid, float $time, bool $forgets = false): array => [$record(Event::Disturbed, $pid, $time, (int) $forgets)];
$restore = static fn(int $pid, float $time): array => [$record(Event::Restored, $pid, $time)];
$restart = [...$disturb(0, 0, true), ...$restore(0, 1)];
$doom = [$record(Event::Doomed, 1, 0)];
$dead = [$record(Event::Dead, 1, 3)];

$cases = [
    'turns' => [null, $visit(1, 0, 1, wrote: 1), $visit(2, 0, 2, wrote: 2)],
    'overlap' => [Violation::Overlap, $enter(1, 0), $visit(2, 0), $end(1, 0)],
    'killed holder' => [null, $enter(1, 0), $doom, $visit(2, 0), $dead],
    'holder killed later' => [Violation::Overlap, $enter(1, 0), $visit(2, 0), $doom, $dead],
    'doomed holder that lived on' => [Violation::Overlap, $enter(1, 0), $doom, $visit(2, 0), $end(1, 0), $dead],
    'stopped past its lease, told' => [null, $enter(1, 0), $disturb(1, 0), $visit(2, 2), $end(1, 2, Outcome::Lost)],
    'stopped past its lease, not told' => [Violation::UnreportedLoss, $enter(1, 0), $disturb(1, 0), $visit(2, 2), $end(1, 2)],
    'displaced within its lease' => [Violation::Overlap, $enter(1, 0), $disturb(0, 0), $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'forgotten, told' => [null, $enter(1, 0), $disturb(0, 0, true), $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'forgotten, not told' => [Violation::UnreportedLoss, $enter(1, 0), $disturb(0, 0, true), $visit(2, 0.5), $end(1, 2)],
    'forgotten while stopped before its Enter' => [null, $disturb(1, 0), $restart, $restore(1, 3), $enter(1, 3), $visit(2, 3), $end(1, 3, Outcome::Lost)],
    'taken well after a restart' => [Violation::Overlap, $restart, $disturb(1, 3), $enter(1, 3), $visit(2, 3), $end(1, 3, Outcome::Lost)],
    'not renewed' => [Violation::NeedlessFailure, $enter(1, 0), $end(1, 2, Outcome::Lost)],
    'readers' => [null, $enter(1, 0, 0, Mode::Shared), $visit(2, 0, 0, Mode::Shared), $end(1, 0)],
    'writer among readers' => [Violation::Overlap, $enter(1, 0, 0, Mode::Shared), $visit(2, 0), $end(1, 0)],
    'full semaphore' => [null, $enter(1, 0, 0, Mode::Limited), $visit(2, 0, 0, Mode::Limited), $end(1, 0)],
    'overfull semaphore' => [Violation::Overlap, $enter(1, 0, 0, Mode::Limited), $enter(2, 0, 0, Mode::Limited), $visit(3, 0, 0, Mode::Limited), $end(1, 0), $end(2, 0)],
    'repeated fence' => [Violation::FallingFence, $visit(1, 0, 7), $visit(2, 0, 7)],
    'repeated value' => [Violation::LostUpdate, $visit(1, 0, wrote: 1), $visit(2, 0, wrote: 1)],
    'long silence' => [Violation::Stuck, $visit(1, 0), $visit(2, 20)],
    'long hold' => [null, $enter(1, 0), $end(1, 20), $visit(2, 20)],
    'dead holder that keeps the name' => [Violation::Stuck, $enter(1, 0), $doom, $dead, $visit(2, 20)],
    'long outage' => [null, $visit(1, 0), $disturb(0, 1), $visit(2, 20)],
];
foreach ($cases as $case => $steps) {
    $expected = array_shift($steps);
    $report = new Report();
    array_map((new Checker(Scenario::Redis, $report))->read(...), array_merge(...$steps));
    same($expected === null ? [] : [$expected->label() => 1], $report->violations, $case);
}
done();
--EXPECT--
ok
