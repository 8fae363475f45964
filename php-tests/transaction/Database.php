<?php

namespace SLock\Testing;

/** A database with one counter, and what transaction() promises on every database. */
final class Database
{
    /** For a Child or a request: connects as $db, and defines $read and $write. */
    private const PRELUDE = <<<'PHP'
        $db = new PDO(getenv('DATABASE'), options: [PDO::ATTR_PERSISTENT => true, PDO::ATTR_EMULATE_PREPARES => true]);
        getenv('ISOLATION') && $db->exec(getenv('ISOLATION'));
        $read = fn() => (int) $db->query('SELECT n FROM counter')->fetchColumn();
        $write = fn($n) => $db->exec("UPDATE counter SET n = {$n}");
        $lock = new_lock(timeout: 30);
        PHP;

    public readonly \PDO $db;

    /**
     * @param \Closure(Process): bool $waits Whether that process waits for the database's lock.
     * @param list<string> $isolations For each isolation level, the statement that gives it to a connection.
     */
    public function __construct(private readonly string $dsn, private readonly \Closure $waits, private readonly array $isolations)
    {
        putenv("DATABASE={$dsn}");
        $this->db = $this->connect();
        $this->db->exec('CREATE TABLE IF NOT EXISTS counter (n INT)');
        $this->db->exec('DELETE FROM counter');
        $this->db->exec('INSERT INTO counter VALUES (0)');
    }

    public function keepsEveryPromise(): void
    {
        $this->commitsOrRollsBack();
        $this->refusesNesting();
        $this->leavesTheErrorModeAlone();
        $this->takesTurnsWithoutACommonBackEnd();
        $this->takesTurnsWithThePlainClass();
        $this->outlastsAForcedLock();
        $this->timesOutAtTheDatabase();
        $this->letsAFrameworkBeginAndEnd();
        $this->freesAPersistentConnection();
    }

    public function connect(): \PDO
    {
        return new \PDO($this->dsn, options: [\PDO::ATTR_EMULATE_PREPARES => true]);
    }

    /** Starts a transaction that adds one. It says what it has read, and writes when it is sent a line. */
    public function adder(string $names = '"a"', string $setUp = ''): Child
    {
        return new Child(self::PRELUDE . $setUp . <<<PHP
            \$lock->transaction({$names}, \$db, function () use (\$read, \$write) { say(\$n = \$read()); hear(); \$write(\$n + 1); });
            say('committed');
            PHP);
    }

    public function count(): int
    {
        return (int) $this->db->query('SELECT n FROM counter')->fetchColumn();
    }

    public function awaitWaiter(Process $waiter): void
    {
        until('it waits at the database', fn() => ($this->waits)($waiter));
        check(!$waiter->speaks(), 'it has yet to read');
    }

    public static function commit(Child $adder): void
    {
        $adder->send();
        $adder->expect('committed');
    }

    private static function add(\PDO $db): int
    {
        return $db->exec('UPDATE counter SET n = n + 1');
    }

    /** On a lock table of its own, so that only the database can keep it out. */
    private static function stranger(): \SLock
    {
        return new_lock(dsn: 'memory://');
    }

    private function commitsOrRollsBack(): void
    {
        [$lock, $db, $before] = [new_lock(), $this->connect(), $this->count()];
        same('value', $lock->transaction('a', $db, function (\PDO $given) use ($db) {
            check($given === $db && $db->inTransaction(), 'it is given its connection, in a transaction');
            self::add($db);
            held('a');

            return 'value';
        }));
        throws(\DomainException::class, fn() => $lock->transaction(['a', 7, 'a'], $db, function () use ($db) {
            self::add($db);
            held('a', 7);

            throw new \DomainException();
        }));
        same([$before + 1, false], [$this->count(), $db->inTransaction()]);
        $lock->transaction(['a', 7], $this->db, fn() => null, 0);
        free('a', 7);
    }

    private function refusesNesting(): void
    {
        [$lock, $db, $before] = [new_lock(), $this->connect(), $this->count()];
        $db->beginTransaction();
        self::add($db);
        throws(\ValueError::class, fn() => $lock->transaction('a', $db, self::add(...)), 'in a transaction already');
        $db->commit();
        same($before + 1, $this->count());
        throws(\SLock\DeadlockException::class, fn() => $lock->transaction('a', $db, fn() => new_lock()->transaction('a', $this->db, self::add(...))));
        throws(\ValueError::class, fn() => $lock->transaction('a', $db, fn($given) => $given->rollBack()), 'committed nothing');
        $lock->transaction('a', $this->db, fn() => null, 0);
    }

    private function leavesTheErrorModeAlone(): void
    {
        [$db, $mode] = [$this->connect(), fn($db) => $db->getAttribute(\PDO::ATTR_ERRMODE)];
        $db->setAttribute(\PDO::ATTR_ERRMODE, \PDO::ERRMODE_WARNING);
        $db->setAttribute(\PDO::ATTR_STRINGIFY_FETCHES, true);
        same(\PDO::ERRMODE_WARNING, new_lock()->transaction('a', $db, $mode));
        new_lock()->transaction('a', $this->db, fn() => throws(\SLock\TimeoutException::class, fn() => self::stranger()->transaction('a', $db, self::add(...), 0)));
        same([\PDO::ERRMODE_WARNING, false], [$mode($db), $db->inTransaction()]);
    }

    private function takesTurnsWithoutACommonBackEnd(): void
    {
        foreach ($this->isolations as $isolation) {
            putenv("ISOLATION={$isolation}");
            $before = $this->count();
            // Shared memory has a prefix by default, and flock has none.
            $first = $this->adder('["b", "a"]', '$lock = new SLock();');
            $first->expect((string) $before);
            $second = $this->adder('"a"', '$lock = new SLock("flock://' . Scratch::dir() . '", timeout: 30);');
            $this->awaitWaiter($second);
            self::commit($first);
            same((string) ($before + 1), $second->read(), "the second read after {$isolation}");
            self::commit($second);
            same($before + 2, $this->count());
        }
        putenv('ISOLATION');
    }

    private function takesTurnsWithThePlainClass(): void
    {
        putenv('ISOLATION=' . $this->isolations[array_key_last($this->isolations)]);
        [$before, $holder] = [$this->count(), $this->adder('["b", "a"]', '$lock = new SLock();')];
        $holder->expect((string) $before);
        $prelude = strtr(self::PRELUDE, ['PDO::ATTR_PERSISTENT => true, ' => '', 'new_lock(' => 'new SLock("memory://", ']);
        $plain = Plain::start(fn() => new Child($prelude . <<<'PHP'
            use function SLock\Testing\throws;
            throws(SLock\TimeoutException::class, fn() => $lock->transaction(['c', 'a'], $db, fn() => say('ran'), 0.01));
            say('timed out');
            $lock->transaction('a', $db, function () use ($read, $write) { say($n = $read()); hear(); $write($n + 1); });
            throws(DomainException::class, fn() => $lock->transaction('a', $db, fn() => throw new DomainException($write(-1))));
            throws(ValueError::class, fn() => $lock->transaction('a', $db, fn() => $db->rollBack()), 'committed nothing');
            say('committed');
            $lock->transaction('a', $db, fn() => [hear(), $write(-1), exit()]);
            PHP));
        $plain->expect('timed out');
        self::commit($holder);
        $plain->expect((string) ($before + 1));
        throws(\SLock\TimeoutException::class, fn() => (new \SLock())->transaction('a', $this->db, self::add(...), 0));
        self::commit($plain);
        same('', $plain->finish());
        same($before + 2, (new \SLock())->transaction(['a', 'c'], $this->db, $this->count(...)));
        putenv('ISOLATION');
    }

    private function outlastsAForcedLock(): void
    {
        [$before, $log] = [$this->count(), Scratch::file('errors.log')];
        $first = $this->adder(setUp: "ini_set('error_log', '{$log}'); \$lock = new_lock(onLost: fn(\$lost) => throw \$lost);");
        $first->expect((string) $before);
        $first->freeze();
        check(new_lock()->forceRelease('a'), 'it was held');
        $second = $this->adder();
        $this->awaitWaiter($second);
        $first->thaw();
        self::commit($first);
        contains('was lost', file_get_contents($log));
        $second->expect((string) ($before + 1));
        $third = $this->adder(setUp: '$lock = new_lock(dsn: "memory://", timeout: 30);');
        $this->awaitWaiter($third);
        $second->kill();
        $third->expect((string) ($before + 1));
        self::commit($third);
    }

    private function timesOutAtTheDatabase(): void
    {
        [$holder, $db] = [$this->adder('["a", "b"]'), $this->connect()];
        $holder->read();
        foreach (['a', ['c', 'd', 'b', 'e']] as $names) {
            takes(0.1, 0.5, fn() => throws(\SLock\TimeoutException::class, fn() => self::stranger()->transaction($names, $db, self::add(...), 0.1)));
            check(!$db->inTransaction(), 'it has rolled back');
        }
        self::commit($holder);
        new_lock()->transaction(['a', 'b', 'c', 'd', 'e'], $this->db, fn() => null, 0);
    }

    private function letsAFrameworkBeginAndEnd(): void
    {
        [$stale, $db, $before, $calls] = [$this->connect(), $this->connect(), $this->count(), new \ArrayObject()];
        $hook = fn($method) => function () use ($method, $db, $calls) {
            $calls[] = "{$method} at " . $this->count();
            $db->{$method}();

            return $db;
        };
        $run = fn($callback) => new_lock()->transactionThrough('a', $stale, $callback, $hook('beginTransaction'), $hook('commit'), $hook('rollBack'));
        same($db, $run(function ($given) use ($stale) {
            throws(\SLock\TimeoutException::class, fn() => self::stranger()->transaction('a', $stale, self::add(...), 0));
            self::add($given);

            return $given;
        }));
        throws(\DomainException::class, fn() => $run(fn($given) => throw new \DomainException(self::add($given))));
        $after = $before + 1;
        same(["beginTransaction at {$before}", "commit at {$before}", "beginTransaction at {$after}", "rollBack at {$after}"], [...$calls]);
        same($after, $this->count());
    }

    private function freesAPersistentConnection(): void
    {
        $endings = [
            '$run(fn() => exit(1));' => '',
            '$run(fn() => throw new Exception("uncaught"));' => 'Uncaught Exception',
            '$run(function () { ini_set("memory_limit", "4M"); for ($all = null; ; $all = [$all, str_repeat("x", 100)]); });' => 'Allowed memory size',
            '$run(function () { set_time_limit(1); PHP_ZTS || posix_kill(getmypid(), SIGPROF); while (true); });' => 'Maximum execution time',
            '$fiber = new Fiber($run); $fiber->start(Fiber::suspend(...));' => '',
            '$fiber = new Fiber($run); $fiber->start(Fiber::suspend(...)); str_repeat("x", 1 << 30);' => 'Allowed memory size',
            '$run(function () use ($db) { $rows = $db->query("SELECT 1 UNION SELECT 2"); str_repeat("x", 1 << 30); });' => 'Allowed memory size',
        ];
        [$fpm, $before] = [new Fpm(workers: 1), $this->count()];
        $worker = $fpm->run('say(getmypid());')->read();
        $run = '$run = fn($end) => $lock->transaction("a", $db, fn() => [$write(-1), say("wrote"), $end()]);';
        foreach ($endings as $ending => $message) {
            $request = $fpm->run(self::PRELUDE . $run . $ending);
            same('wrote', $request->read(), $ending);
            $output = $request->finish();
            $message === '' ? same('', $output) : contains($message, $output);
            same(min(1, strlen($message)), substr_count($output, 'Fatal error'), "errors in {$output}");
            // The response can precede the request's end; the worker's next request cannot.
            same($worker, $fpm->run('say(getmypid());')->read(), "the worker after {$ending}");
            try {
                same($before, new_lock()->transaction('a', $this->db, $this->count(...), 0), "the counter after {$ending}");
            } catch (\SLock\TimeoutException) {
                check(false, "the lock is free after {$ending}");
            }
        }
        $fpm->stop();
    }
}
