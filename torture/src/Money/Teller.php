<?php

declare(strict_types=1);

namespace SLock\Torture\Money;

use SLock\Torture\Dice;

/**
 * A worker. It reads two balances and writes both back, so any overlap loses an update.
 *
 * The accounts are in two branches with a lock each, so that a transfer takes one name or two.
 */
final class Teller
{
    public const BRANCHES = ['branch:0', 'branch:1'];

    private ?\PDO $db = null;

    /** @param string $journal The file to which it appends each transfer's outcome and id. */
    public function __construct(
        private readonly \SLock $lock,
        private readonly string $dsn,
        private readonly string $sessionSetting,
        private readonly string $journal,
        private readonly bool $broken,
    ) {}

    public function work(): never
    {
        while (true) {
            $id = bin2hex(random_bytes(12));
            file_put_contents($this->journal, "{$this->attempt($id)} {$id}\n", FILE_APPEND);
            Dice::sleep(0.0, 0.01);
        }
    }

    /** Only an error of the database leaves the outcome unknown, since it may have been the reply to the commit. */
    private function attempt(string $id): string
    {
        [$source, $target] = Dice::some(range(0, Bank::ACCOUNTS - 1), 2);
        $names = [self::BRANCHES[$source % 2], self::BRANCHES[$target % 2]];
        $transfer = fn(\PDO $db) => $this->transfer($db, $id, $source, $target);
        try {
            $db = $this->db ?? $this->connect();
            if ($this->broken) {
                $this->lock->synchronized($names, static fn() => $transfer($db));
            } else {
                $this->lock->transaction($names[0] === $names[1] ? $names[0] : $names, $db, $transfer);
            }

            return 'committed';
        } catch (\UnderflowException) {
            return 'declined';
        } catch (\SLock\TimeoutException|\SLock\BackendException|\SLock\LostException) {
            return 'refused';
        } catch (\PDOException) {
            $this->db = null;

            return 'unknown';
        }
    }

    private function connect(): \PDO
    {
        $db = Bank::connect($this->dsn);
        $db->exec($this->sessionSetting);

        return $this->db = $db;
    }

    /** It declines only after its writes, so that they must be rolled back. */
    private function transfer(\PDO $db, string $id, int $source, int $target): void
    {
        $balance = static fn(int $account): int => (int) Bank::rows($db, "SELECT balance FROM accounts WHERE id = {$account}")[0][0];
        $amount = mt_rand(1, 40);
        $balances = [$source => $balance($source) - $amount, $target => $balance($target) + $amount];
        Dice::sleep(0.0, 0.002);
        if ($this->broken) {
            $db->beginTransaction();
        }
        foreach ($balances as $account => $after) {
            $db->exec("UPDATE accounts SET balance = {$after} WHERE id = {$account}");
        }
        $db->exec("INSERT INTO ledger VALUES ('{$id}', {$source}, {$target}, {$amount})");
        if ($this->broken) {
            $balances[$source] < 0 ? $db->rollBack() : $db->commit();
        }
        if ($balances[$source] < 0) {
            throw new \UnderflowException();
        }
    }
}
