<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\ArrayInput;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

/** Runs another command directly, for which Symfony dispatches no event. */
final class NightlyCommand extends Command
{
    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        return $this->getApplication()->find('app:import')->run(new ArrayInput([]), $output);
    }
}
