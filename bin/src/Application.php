<?php

declare(strict_types=1);

namespace SLock\Command;

use SLock\Bridge\Doctor\Doctor;
use SLock\Internal\Examiner;

/** Chooses what to do from the command line. */
final class Application
{
    private const HELP = <<<'TEXT'
        Usage: slock run [OPTION...] NAME -- COMMAND [ARGUMENT...]
               slock list [--json] [NAME]
               slock release --force [--json] NAME
               slock release --force [--json] --all --prefix=PREFIX
               slock metrics [--json]
               slock top [--interval=SECONDS] [--count=N] [--json]
               slock doctor [--allow=DSN] [--json]

          run      Runs a command under a lock, and stops it if the lock is lost
          list     Shows who holds and who waits
          release  Ends every hold on a name or under a prefix, whoever has it
          metrics  Prints this host's statistics for Prometheus
          top      Shows the hottest names, live
          doctor   Checks that locking works, and that this host's processes lock in one place

        Options:
          --dsn=DSN          The back end; repeat it for RedLock. Default: slock.dsn, else $SLOCK_DSN
          --dsn-env=NAME     The same from a variable, which keeps a password out of ps
          --prefix=PREFIX    Default: slock.prefix; list and release then find whole names of other prefixes too
          -h, --help, --version

        Options of run:
          --timeout=SECONDS  How long to wait, or inf. Default: slock.timeout, or 0 with --skip
          --skip             If the lock stays busy, exit with 0 and print nothing
          --ttl=SECONDS      The lease on Redis, renewed while the command runs. Default: slock.ttl
          --grace=SECONDS    Time between SIGTERM and SIGKILL when stopping the command. Default: 1
          --max-time=SECONDS Stop the command once it has run for this long
          --min-hold=SECONDS Keep the lock for this long after the command began, even if it ends sooner

        Option of doctor:
          --allow=DSN        Another back end that this host uses on purpose; may be repeated

        Exit status: that of the command, else 0; 1 if the name is not held or a check failed; 2 for bad usage;
        69 if the back end is unusable; 70 if the lock was lost; 75 if it stayed busy; 124 after --max-time.

        TEXT;

    /** @param list<string> $argv */
    public static function main(array $argv): int
    {
        ini_set('display_errors', ini_get('error_log') === '' && ini_get('log_errors') ? '0' : 'stderr');

        return Failure::reporting(static fn(): int => self::dispatch(new Arguments($argv)));
    }

    private static function dispatch(Arguments $arguments): int
    {
        if ($arguments->has('help')) {
            echo self::HELP;

            return 0;
        }
        Failure::unlessLoaded('slock');
        if ($arguments->has('version')) {
            echo 'slock ', (string) phpversion('slock'), "\n";

            return 0;
        }
        $arguments->check();
        $dsn = $arguments->dsn();
        if ($arguments->verb === 'doctor') {
            return self::doctor($arguments);
        }
        foreach ($dsn === null ? Doctor::ignoredVariable() : [] as $warning) {
            Failure::say("{$warning->message} {$warning->mend}");
        }
        $locker = new Examiner($dsn, ttl: $arguments->seconds('ttl'), prefix: $arguments->last('prefix'));
        $table = new Table($locker);
        if ($arguments->verb !== 'run') {
            $table->check();
        }
        // The statistics live with the table that slock.dsn names.
        if (is_string($dsn) && $locker->effectiveSettings()['backend'] === 'shm') {
            ini_set('slock.dsn', $dsn);
        }
        $source = new Source($locker, isFromSettings: $dsn === null);
        $locks = static fn(): Locks => $table->isUnused()
            ? new Locks($arguments, new \SLock('memory://'), new \SLock('memory://'))
            : new Locks($arguments, $locker, new \SLock($dsn, prefix: ''));

        return match ($arguments->verb) {
            'run' => Run::start($arguments, $locker),
            'list' => $locks()->list($source),
            'release' => $locks()->release(),
            'metrics' => self::metrics($arguments),
            default => (new Top($arguments, $locker, $table, $source))->watch(),
        };
    }

    private static function doctor(Arguments $arguments): int
    {
        $arguments->operands(0, 0);
        $report = Doctor::examine($arguments->dsn(), $arguments->last('prefix'), $arguments->all('allow'));
        echo $arguments->has('json') ? Text::json($report) : (string) $report;

        return $report->healthy ? 0 : Failure::UNHEALTHY;
    }

    private static function metrics(Arguments $arguments): int
    {
        $arguments->operands(0, 0);
        $stats = static fn(): object => (object) array_map(static fn(array $patterns): object => (object) $patterns, \SLock::stats());
        echo $arguments->has('json') ? Text::json($stats()) : \SLock::metrics();

        return 0;
    }
}
