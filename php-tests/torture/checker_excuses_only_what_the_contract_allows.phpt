--TEST--
The checker excuses an overlap only for a holder that died, or was told after a force, a stop or a cut of a lease, or the loss of a detached hold
--FILE--
<?php

namespace SLock\Torture;

use function SLock\Testing\done;
use function SLock\Testing\same;

require __DIR__ . '/../../torture/autoload.php';

$record = static fn(Event $event, int $pid, float $time, int $detail = 0, int $number = 0, float $instant = 0.0): array => [
    'event' => $event->value,
    'name' => Plan::FORCED,
    'route' => (int) ($pid === 9),
    ...compact('pid', 'time', 'detail', 'number', 'instant'),
];
$enter = static fn(int $pid, float $time, int $fence = 0, Mode $mode = Mode::Exclusive): array => [$record(Event::Enter, $pid, $time, $mode->value, $fence, $time + 1)];
$end = static fn(int $pid, float $time, Outcome $outcome = Outcome::Released, int $wrote = 0): array => [
    $record(Event::Leave, $pid, $time, number: $wrote),
    $record(Event::End, $pid, $time, $outcome->value),
];
$visit = static fn(int $pid, float $time, int $fence = 0, Mode $mode = Mode::Exclusive, int $wrote = 0): array => [...$enter($pid, $time, $fence, $mode), ...$end($pid, $time, wrote: $wrote)];
$disturb = static fn(float $time, Impact $impact = Impact::Outage): array => [$record(Event::Disturbed, 0, $time, $impact->value)];
$restore = static fn(float $time): array => [$record(Event::Restored, 0, $time)];
$stop = static fn(int $pid, float $time, float $seconds = 1.5): array => [$record(Event::Stopped, $pid, $time, instant: $time + $seconds)];
$resume = static fn(int $pid, float $time): array => [$record(Event::Resumed, $pid, $time)];
$granted = static fn(int $pid, float $time): array => [$record(Event::Granted, $pid, $time)];
$force = static fn(float $time, int $found = 1): array => [$record(Event::Forcing, 5, $time), $record(Event::Forced, 5, $time, $found)];
$error = static fn(int $pid, float $time, bool $grace = false): array => [$record(Event::Error, $pid, $time, (int) $grace, instant: $time)];
$forget = $disturb(0, Impact::Forgetting);
$restart = [...$forget, ...$restore(1)];
$doom = [$record(Event::Doomed, 1, 0)];
$dead = [$record(Event::Dead, 1, 3)];

$cases = [
    'turns' => [null, $visit(1, 0, 1, wrote: 1), $visit(2, 0, 2, wrote: 2)],
    'overlap' => [Violation::Overlap, $enter(1, 0), $visit(2, 0), $end(1, 0)],
    'killed holder' => [null, $enter(1, 0), $doom, $visit(2, 0), $dead],
    'holder killed later' => [Violation::Overlap, $enter(1, 0), $visit(2, 0), $doom, $dead],
    'doomed holder that lived on' => [Violation::Overlap, $enter(1, 0), $doom, $visit(2, 0), $end(1, 0), $dead],
    'stopped past its lease, told' => [null, $enter(1, 0), $stop(1, 0), $visit(2, 2), $end(1, 2, Outcome::Lost)],
    'stopped past its lease, not told' => [Violation::UnreportedLoss, $enter(1, 0), $stop(1, 0), $visit(2, 2), $end(1, 2)],
    'stopped, displaced within its lease' => [Violation::Overlap, $enter(1, 0), $stop(1, 0), $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'displaced within its lease' => [Violation::Overlap, $enter(1, 0), $disturb(0), $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'running through a long stall, told' => [Violation::Overlap, $enter(1, 0), $forget, $restore(4), $visit(2, 4), $end(1, 5, Outcome::Lost)],
    'forgotten while running, told' => [Violation::Overlap, $enter(1, 0), $forget, $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'forgotten while stopped briefly' => [Violation::Overlap, $enter(1, 0), $stop(1, 0, 0.7), $forget, $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'forgotten while stopped, told' => [null, $enter(1, 0), $stop(1, 0), $forget, $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'forgotten while stopped, not told' => [Violation::UnreportedLoss, $enter(1, 0), $stop(1, 0), $forget, $visit(2, 0.5), $end(1, 2)],
    'forgotten while stopped before its Enter' => [null, $stop(1, 0), $restart, $resume(1, 3), $enter(1, 3), $visit(2, 3), $end(1, 3, Outcome::Lost)],
    'stopped before the hold' => [Violation::Overlap, $stop(1, 0), $resume(1, 2), $enter(1, 3), $disturb(3, Impact::Forgetting), $visit(2, 5), $end(1, 5, Outcome::Lost)],
    'taken well after a restart' => [Violation::Overlap, $restart, $stop(1, 3), $enter(1, 3), $visit(2, 3), $end(1, 3, Outcome::Lost)],
    'cut off for a lease, told' => [null, $enter(9, 0), $disturb(0, Impact::CutOff), $visit(2, 1.5), $end(9, 2, Outcome::Lost)],
    'cut off briefly' => [Violation::Overlap, $enter(9, 0), $disturb(0), $visit(2, 1.5), $end(9, 2, Outcome::Lost)],
    'not among those cut off' => [Violation::Overlap, $enter(1, 0), $disturb(0, Impact::CutOff), $visit(2, 1.5), $end(1, 2, Outcome::Lost)],
    'lost through a stalled replica' => [Violation::NeedlessFailure, $enter(1, 0), $disturb(0, Impact::None), $restore(2), $end(1, 2, Outcome::Lost)],
    'error after a stop of another worker' => [Violation::NeedlessFailure, $stop(2, 0), $resume(2, 2), $error(1, 2)],
    'refused in a grace period' => [null, $restart, $error(1, 5, grace: true)],
    'another error in a grace period' => [Violation::NeedlessFailure, $restart, $error(1, 5)],
    'grace period that goes on' => [Violation::NeedlessFailure, $restart, $error(1, 8, grace: true)],
    'in the minority, told' => [null, $enter(9, 0), $disturb(0, Impact::Split), $visit(2, 7), $end(9, 8, Outcome::Lost)],
    'in the minority, not told' => [Violation::UnreportedLoss, $enter(9, 0), $disturb(0, Impact::Split), $visit(2, 7), $end(9, 8)],
    'in the majority' => [Violation::Overlap, $enter(1, 0), $disturb(0, Impact::Split), $visit(2, 7), $end(1, 8, Outcome::Lost)],
    'forced, told' => [null, $granted(1, 0), $enter(1, 0), $force(0), $visit(2, 0), $end(1, 0, Outcome::Lost)],
    'forced, not told' => [Violation::Revival, $granted(1, 0), $enter(1, 0), $force(0), $end(1, 0)],
    'forced before its Enter' => [null, $granted(1, 0), $force(0), $enter(2, 0), $enter(1, 0), $end(2, 0), $end(1, 0, Outcome::Lost)],
    'forced before its fence' => [null, $granted(1, 0), $force(0), $error(1, 0)],
    'granted after a force' => [Violation::NeedlessFailure, $force(0), $granted(1, 0), $enter(1, 0), $end(1, 0, Outcome::Lost)],
    'detached and displaced' => [Violation::Overlap, $enter(1, 0, 0, Mode::Detached), $visit(2, 0.5), $end(1, 2, Outcome::Lost)],
    'detached and run out' => [null, $enter(1, 0, 0, Mode::Detached), $visit(2, 1.5), $end(1, 2, Outcome::Lost)],
    'detached and forgotten' => [null, $enter(1, 0, 0, Mode::Detached), $forget, $visit(2, 0.5), $end(1, 0.5, Outcome::Lost)],
    'detached, forgotten and yet adopted' => [Violation::UnreportedLoss, $enter(1, 0, 0, Mode::Detached), $forget, $visit(2, 0.5), $end(1, 0.5)],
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
    'long outage' => [null, $visit(1, 0), $disturb(1), $visit(2, 20)],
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
