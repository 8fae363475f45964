<?php

declare(strict_types=1);

namespace SLock\Torture\Money;

use SLock\Testing\Child;
use SLock\Testing\RedisServer;
use SLock\Testing\Scratch;
use SLock\Torture\Dice;

use function SLock\Testing\now;
use function SLock\Testing\say;
use function SLock\Testing\until;

/** Tellers on three hosts, none of which sees another's locks, work on one bank while faults strike. */
final class Run
{
    private const TELLERS = 8;

    /** Seconds. A holder is stopped for up to twice as long. */
    private const LEASE = 0.1;

    private readonly RedisServer $redis;
    private readonly string $journal;
    private readonly string $log;

    /** @var list<string> The DSN of each host's locks. */
    private readonly array $hosts;

    /** @var array<int, Child> */
    private array $tellers = [];

    private int $hired = 0;

    /** @var list<string> */
    private array $violations = [];

    public function __construct(private readonly Bank $bank, private readonly int $seed, private readonly bool $broken)
    {
        mt_srand($seed);
        $this->redis = new RedisServer();
        $this->hosts = [$this->redis->dsn(), 'shm://' . Scratch::table(), 'shm://' . Scratch::table()];
        [$this->journal, $this->log] = [Scratch::file('journal'), Scratch::file('errors.log')];
    }

    /** @return bool Whether the books balance. */
    public function run(int $seconds): bool
    {
        array_map($this->hire(...), range(0, self::TELLERS - 1));
        $faults = ['stopped holder' => $this->stopHolder(...), 'killed teller' => $this->killTeller(...), 'forced lock' => $this->force(...), 'flush' => $this->flush(...)];
        $deck = array_merge(...array_fill(0, 4, array_keys($faults)));
        if ($this->bank->server !== null) {
            $faults += ['killed connections' => $this->bank->killConnections(...), 'database crash' => $this->bank->server->restart(...)];
            $deck = [...$deck, 'killed connections', 'killed connections', 'database crash'];
        }
        [$struck, $end] = [[], now() + $seconds];
        do {
            foreach (Dice::some($deck, count($deck)) as $fault) {
                $this->awaitCommit();
                $faults[$fault]();
                $struck[] = $fault;
            }
        } while (now() < $end);
        $this->awaitCommit();
        array_map($this->dismiss(...), $this->tellers);
        $this->audit();
        say('  faults: ' . self::tally($struck) . '; ' . substr_count((string) file_get_contents($this->log), 'was lost') . ' holds were lost');
        say('  violations: ' . (implode('; ', array_slice($this->violations, 0, 8)) ?: 'none'));
        $this->redis->stop();
        $this->bank->close();

        return $this->violations === [];
    }

    private function hire(int $desk): void
    {
        $settings = $this->bank->sessionSettings();
        $arguments = [$this->bank->dsn, $settings[$desk % count($settings)], $this->journal, $this->broken];
        $this->tellers[$desk] = new Child(sprintf(
            'require %s; mt_srand(%d); (new %s(new SLock(%s, timeout: 2, ttl: %F), ...%s))->work();',
            var_export(dirname(__DIR__, 2) . '/autoload.php', true),
            ($this->seed * 1000) + $this->hired++,
            Teller::class,
            var_export($this->hosts[$desk % count($this->hosts)], true),
            self::LEASE,
            var_export($arguments, true),
        ), ini: ['error_log' => $this->log]);
    }

    /** A teller prints nothing, unless it meets an error that it should not. */
    private function dismiss(Child $teller): void
    {
        $hasDied = !$teller->running();
        $teller->kill();
        $output = $teller->finish();
        $teller->stop();
        if ($hasDied || $output !== '') {
            $this->violations[] = "a teller failed: {$output}";
        }
    }

    private function awaitCommit(): void
    {
        Dice::sleep(0.0, 0.05);
        clearstatcache();
        $size = (int) filesize($this->journal);
        until('a transfer is committed', fn(): bool => str_contains((string) file_get_contents($this->journal, offset: $size), 'committed'));
    }

    /** Stops every teller of one host, and so whichever holds a name there. */
    private function stopHolder(): void
    {
        $host = mt_rand(0, count($this->hosts) - 1);
        $stopped = array_filter($this->tellers, fn(int $desk): bool => ($desk % count($this->hosts)) === $host, ARRAY_FILTER_USE_KEY);
        array_map(static fn(Child $teller) => $teller->signal(SIGSTOP), $stopped);
        Dice::sleep(0.0, 2 * self::LEASE);
        array_map(static fn(Child $teller) => $teller->thaw(), $stopped);
    }

    private function killTeller(): void
    {
        $desk = mt_rand(0, self::TELLERS - 1);
        $this->dismiss($this->tellers[$desk]);
        $this->hire($desk);
    }

    private function force(): void
    {
        $code = 'foreach (array_slice($argv, 1) as $dsn) { array_map((new SLock($dsn))->forceRelease(...), ' . var_export(Teller::BRANCHES, true) . '); }';
        $operator = new Child($code, $this->hosts, lean: true);
        $output = $operator->finish();
        $operator->stop();
        if ($output !== '') {
            throw new \RuntimeException("The locks could not be forced: {$output}");
        }
    }

    private function flush(): void
    {
        $this->redis->command('FLUSHALL');
    }

    private function audit(): void
    {
        $lines = [];
        preg_match_all('/^(\w+) (\w+)$/m', (string) file_get_contents($this->journal), $lines);
        // One statement has one snapshot, and a killed teller's last commit may still be under way.
        $rows = Bank::rows(Bank::connect($this->bank->dsn), "SELECT '', id, 0, balance FROM accounts UNION ALL SELECT * FROM ledger");
        $accounts = array_filter($rows, static fn(array $row): bool => $row[0] === '');
        $balances = array_map(intval(...), array_column($accounts, 3, 1));
        array_push($this->violations, ...Audit::violations($balances, array_values(array_diff_key($rows, $accounts)), array_combine($lines[2], $lines[1])));
        say('  transfers: ' . self::tally($lines[1]));
    }

    /** @param array<string> $words */
    private static function tally(array $words): string
    {
        $counts = array_count_values($words);
        ksort($counts);

        return implode(', ', array_map(static fn(int|string $word, int $count): string => "{$word} {$count}", array_keys($counts), $counts));
    }
}
