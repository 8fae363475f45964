<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Semaphore\SemaphoreFactory;

/** Locks through one of the factories, under that factory's name, until its input ends. */
final class HoldCommand extends Command
{
    public function __construct(
        private readonly LockFactory $locks,
        private readonly LockFactory $invoiceLockFactory,
        private readonly LockFactory $reportLockFactory,
        private readonly ?SemaphoreFactory $semaphores = null,
    ) {
        parent::__construct();
        $this->addArgument('factory')->addArgument('weight');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $name = $input->getArgument('factory');
        $lock = match ($name) {
            'default' => $this->locks->createLock($name),
            'invoice' => $this->invoiceLockFactory->createLock($name),
            'report' => $this->reportLockFactory->createLock($name),
            'semaphore' => $this->semaphores->createSemaphore('export', 5, (int) $input->getArgument('weight')),
        };
        $output->writeln($lock->acquire() ? 'locked' : 'busy');
        fgets(STDIN);

        return self::SUCCESS;
    }
}
