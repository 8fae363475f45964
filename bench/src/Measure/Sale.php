<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;

/** Workers sell one product without a pause. Each sale is a transaction that reads the stock and writes it back. */
final class Sale implements Measure
{
    private const SECONDS = 2.0;

    /**
     * A contender's turn must put its work in a transaction on $db.
     *
     * @param string $dsn PDO's, for the workers.
     * @param \Closure(string): string $query Runs SQL on the same database.
     * @param string $clause Follows the SELECT.
     */
    public function __construct(
        private readonly int $workers,
        private readonly string $dsn,
        private readonly \Closure $query,
        private readonly string $clause = '',
    ) {}

    public function prepare(Contender $contender): \Closure
    {
        return function () use ($contender): array {
            ($this->query)('DROP TABLE IF EXISTS products; CREATE TABLE products AS SELECT 1 AS id, 0 AS stock, 0 AS sold; GRANT ALL ON products TO PUBLIC');
            $figures = Worker::once($this->code($contender), $contender);

            return $figures + [Metric::LostUpdates->value => (float) (int) ($this->query)('SELECT stock + sold FROM products')];
        };
    }

    public function method(): string
    {
        return 'sale';
    }

    public function rounds(): int
    {
        return 5;
    }

    public function finish(): void {}

    /** The stock counts down from 0 by reading and writing, and `sold` counts up in the database, so their sum is the updates lost. */
    private function code(Contender $contender): string
    {
        [$dsn, $seconds] = [var_export($this->dsn, true), self::SECONDS];
        $sell = <<<PHP
            \$stock = \$db->query('SELECT stock FROM products WHERE id = 1 {$this->clause}')->fetchColumn();
            \$db->exec('UPDATE products SET stock = ' . (\$stock - 1) . ', sold = sold + 1 WHERE id = 1');
            PHP;

        return <<<PHP
            SLock\\Bench\\Measure\\Forks::race({$this->workers}, {$seconds}, function (int \$i, Closure \$start): array {
                \$db = new PDO({$dsn}, options: [PDO::ATTR_EMULATE_PREPARES => true]);
                {$contender->setup}
                [\$name, \$sales, \$waits] = ['product:1', 0, []];
                {$contender->turn($sell)}
                \$deadline = \$start();
                while ((\$asked = hrtime(true)) < \$deadline) {
                    {$contender->turn($sell)}
                    \$waits[] = (\$ended = hrtime(true)) - \$asked;
                    \$sales += (int) (\$ended < \$deadline);
                }
                return ['holds' => \$sales, 'waits' => \$waits];
            });
            PHP;
    }
}
