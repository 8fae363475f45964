<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Backend;
use SLock\Testing\Options;
use SLock\Testing\Php;
use SLock\Testing\Scratch;
use SLock\Torture\History;

/** One upgrade that the command line asks for: from one old library, on one back end. */
final class Trial implements \Stringable
{
    /** Those that are slow to start come first. */
    private const BACKENDS = ['cluster', 'sentinel', 'mysql', 'postgresql', 'redlock', 'redis', 'shm', 'flock'];

    /** On these, no lock outlives its process. */
    private const STORE_NOTHING = ['mysql', 'postgresql', 'flock'];

    /** Seconds for which a name stays taken on Redis after a reload has killed its holder. */
    public const LEASE = 2;

    public readonly string $newLibrary;

    /** For the history, the counters and the error log. */
    public readonly string $dir;

    private function __construct(
        public readonly string $oldLibrary,
        public readonly string $backend,
        public readonly bool $isRolling,
        private readonly bool $broken,
    ) {
        $this->newLibrary = (string) realpath(Php::library());
        $this->dir = Scratch::dir();
    }

    /** @return list<self> */
    public static function allOf(Options $options): array
    {
        $trials = [];
        $backends = $options->choices('backend', self::BACKENDS) ?? self::BACKENDS;
        foreach (['rolling' => $backends, 'stopped' => array_diff($backends, self::STORE_NOTHING)] as $kind => $chosen) {
            $path = $options->text($kind);
            if ($path === null) {
                continue;
            }
            $library = is_file($path) ? (string) realpath($path) : throw new \RuntimeException("There is no library at {$path}.");
            foreach ($chosen as $backend) {
                $trials[] = new self($library, $backend, $kind === 'rolling', $options->flag('broken'));
            }
        }

        return $trials ?: throw new \RuntimeException('Name an old library. See --help.');
    }

    public function __toString(): string
    {
        return "{$this->backend}, " . ($this->isRolling ? 'rolling' : 'stopped') . ", from {$this->oldLibrary}";
    }

    public function history(): History
    {
        return new History("{$this->dir}/history");
    }

    /** Asks the kernel, because a build between releases has the version number of the last one. */
    public function isUpgraded(int $pid): bool
    {
        return str_contains((string) @file_get_contents("/proc/{$pid}/maps"), $this->newLibrary);
    }

    /** @return array{ttl: int, prefix: string} The constructor's arguments for a process of that version. */
    public function arguments(bool $upgraded): array
    {
        return ['ttl' => self::LEASE, 'prefix' => $upgraded && $this->broken ? 'changed:' : Backend::prefix()];
    }
}
