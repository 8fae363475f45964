<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Doctor\Doctor;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

/**
 * `bin/console slock:doctor` examines each back end in the bundle's configuration.
 *
 * @internal
 */
final class DoctorCommand extends Command
{
    public const NAME = 'slock:doctor';

    /** @param list<string|list<string>|null> $dsns The default one, then those of named locks and semaphores. */
    public function __construct(
        #[\SensitiveParameter]
        private readonly array $dsns,
        private readonly ?string $prefix,
    ) {
        parent::__construct(self::NAME);
    }

    protected function configure(): void
    {
        $this->setDescription("Check the application's locks");
        $this->addOption('json', null, InputOption::VALUE_NONE, 'Print a list of reports as JSON');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        [$dsns, $reports] = [array_unique($this->dsns, SORT_REGULAR), []];
        foreach ($dsns as $dsn) {
            $reports[] = Doctor::examine($dsn, $this->prefix, allow: array_values(array_filter($dsns)));
        }
        $text = $input->getOption('json') === true
            ? json_encode($reports, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES) . "\n"
            : implode("\n", array_map(strval(...), $reports));
        $output->write($text, false, OutputInterface::OUTPUT_RAW);

        return in_array(false, array_column($reports, 'healthy'), true) ? self::FAILURE : self::SUCCESS;
    }

    /** @return array<string, ?string> All but the DSNs, which may hold passwords. */
    public function __debugInfo(): array
    {
        return ['prefix' => $this->prefix];
    }
}
