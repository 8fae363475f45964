<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Child;

/** What every process of one run needs to know. */
final class Plan
{
    /** The slow name is held for about a lease at a time, so that each fault finds a holder and a waiter. */
    public const NAMES = ['slow', 'a', 'b', 'c', 'semaphore'];
    public const SLOW = 0;
    public const SEMAPHORE = 4;

    /**
     * @param string $dir Takes the history, the counters and the logs.
     * @param non-empty-list<string> $dsns Routes to the same back end, shared out among the workers.
     * @param ?int $storePort The Redis that keeps the counters behind a fence. Null: plain files.
     */
    public function __construct(
        public readonly Scenario $scenario,
        public readonly int $seed,
        public readonly string $dir,
        public readonly array $dsns,
        public readonly ?int $storePort,
        public readonly ?Defect $defect,
    ) {}

    public static function decode(string $text): self
    {
        /** @var self */
        return unserialize((string) hex2bin($text));
    }

    public function encode(): string
    {
        return bin2hex(serialize($this));
    }

    public function history(): History
    {
        return new History("{$this->dir}/history");
    }

    public function lock(int $route = 0): \SLock
    {
        $dsn = $this->dsns[$route % count($this->dsns)];
        $arguments = [str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn, null, $this->scenario->lease(), $this->scenario->renews()];

        return $this->defect === null ? new \SLock(...$arguments) : (new BrokenLock(...$arguments))->with($this->defect);
    }

    /** Keeps a line of explanation that the history has no room for. */
    public function note(string $text): void
    {
        file_put_contents("{$this->dir}/notes", sprintf("%.6f %d %s\n", \SLock\Testing\now(), posix_getpid(), $text), FILE_APPEND);
    }

    /**
     * Calls the class's main() in a new PHP process, with this plan and the numbers.
     *
     * @param class-string $class
     */
    public function start(string $class, int ...$numbers): Child
    {
        $code = "require \$argv[1]; {$class}::main(" . self::class . '::decode($argv[2]), ...array_slice($argv, 3));';

        return new Child($code, [dirname(__DIR__) . '/autoload.php', $this->encode(), ...array_values($numbers)]);
    }
}
