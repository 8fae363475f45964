<?php

declare(strict_types=1);

namespace SLock\Torture\Money;

/** Compares the balances, the ledger and what the tellers were told. No fault excuses anything. */
final class Audit
{
    /**
     * @param array<int> $balances By account.
     * @param list<list<string>> $ledger Each transfer's id, source, target and amount.
     * @param array<string, string> $outcomes By transfer.
     * @return list<string>
     */
    public static function violations(array $balances, array $ledger, array $outcomes): array
    {
        [$violations, $expected] = [[], array_fill(0, Bank::ACCOUNTS, Bank::OPENING_BALANCE)];
        foreach ($ledger as [, $source, $target, $amount]) {
            $expected[(int) $source] -= (int) $amount;
            $expected[(int) $target] += (int) $amount;
        }
        foreach ($expected as $account => $balance) {
            if ($balances[$account] !== $balance) {
                $violations[] = "account {$account} has {$balances[$account]}, and the ledger says {$balance}";
            } elseif ($balance < 0) {
                $violations[] = "account {$account} is overdrawn";
            }
        }
        $entered = array_flip(array_column($ledger, 0));
        foreach ($outcomes as $id => $outcome) {
            if ($outcome !== 'unknown' && array_key_exists($id, $entered) !== ($outcome === 'committed')) {
                $violations[] = "transfer {$id} was {$outcome}, and the ledger disagrees";
            }
        }

        return $violations;
    }
}
