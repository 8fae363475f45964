<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A clustered database of Redis Enterprise, Redis Cloud or Azure Managed Redis. DEL and EXISTS work across slots, and scripts don't. */
final class EnterpriseDialect extends ServerlessDialect
{
    protected function answer(string $command, array $words): string
    {
        return $command === 'DEL' || $command === 'EXISTS' ? $this->sum($words) : parent::answer($command, $words);
    }
}
