<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\Lock\LockFactory;

/** Fails when it is told to, so that Messenger sends the Key round again. */
final class PublishHandler
{
    public function __construct(
        private readonly LockFactory $locks,
    ) {}

    public function __invoke(Publish $message): void
    {
        $lock = $this->locks->createLockFromKey($message->key, 600, false);
        echo $lock->isAcquired() ? "publishing\n" : "not held\n";
        if (fgets(STDIN) === "fail\n") {
            throw new \RuntimeException('Told to fail.');
        }
        $lock->release();
    }
}
