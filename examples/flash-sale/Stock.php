<?php

declare(strict_types=1);

namespace SLock\Examples\FlashSale;

use function SLock\Examples\execute;

/** Moves units between `stock` and `locked_stock`, guarded in one of six ways. */
final class Stock
{
    public const GUARDS = ['no lock', 'SLock transaction', 'SLock per product', 'SLock in 16 stripes', 'SELECT FOR UPDATE', 'optimistic UPDATE'];

    public function __construct(
        private readonly \PDO $db,
        private readonly string $guard,
    ) {}

    /** False if too few are left. */
    public function deduct(int $product, int $units): bool
    {
        $move = fn(): bool => $this->readThenWrite($product, $units);

        return match ($this->guard) {
            'SLock transaction' => (new \SLock())->transaction("product:{$product}", $this->db, $move),
            'SLock per product' => (new \SLock())->synchronized("product:{$product}", $move),
            'SLock in 16 stripes' => (new \SLock())->synchronized('stripe:' . ($product % 16), $move),
            'SELECT FOR UPDATE' => $this->inTransaction($product, $units),
            'optimistic UPDATE' => $this->inOneStatement($product, $units),
            default => $move(),
        };
    }

    public function rollBack(int $product, int $units): void
    {
        $this->deduct($product, -$units);
    }

    /** Right only while nobody else does the same to this product. */
    private function readThenWrite(int $product, int $units, string $clause = ''): bool
    {
        $query = execute($this->db, "SELECT stock, locked_stock FROM products WHERE id = ? {$clause}", $product);
        /** @var array{int, int} $row */
        $row = $query->fetch(\PDO::FETCH_NUM);
        [$stock, $locked] = $row;
        if ($stock < $units) {
            return false;
        }
        execute($this->db, 'UPDATE products SET stock = ?, locked_stock = ? WHERE id = ?', $stock - $units, $locked + $units, $product);

        return true;
    }

    private function inTransaction(int $product, int $units): bool
    {
        $this->db->beginTransaction();
        $moved = $this->readThenWrite($product, $units, 'FOR UPDATE');
        $this->db->commit();

        return $moved;
    }

    private function inOneStatement(int $product, int $units): bool
    {
        $sql = 'UPDATE products SET stock = stock - ?, locked_stock = locked_stock + ? WHERE id = ? AND stock >= ?';

        return execute($this->db, $sql, $units, $units, $product, $units)->rowCount() === 1;
    }
}
