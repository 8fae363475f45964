<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Testing\Child;

/** A PHP process with OPcache and the benchmark's classes, which reports its figures as lines of JSON. */
final class Worker extends Child
{
    /**
     * @param array<string, string> $ini
     * @param bool $lean True leaves out OPcache and the peers' extensions, for thousands of forks.
     */
    public function __construct(string $code, array $ini = [], bool $lean = false)
    {
        $autoload = var_export(dirname(__DIR__, 2) . '/autoload.php', true);
        parent::__construct("require {$autoload}; {$code}", ini: $lean ? $ini : $ini + self::ini(), lean: $lean);
    }

    /**
     * Runs the code after the contender's loading, until it reports.
     *
     * @param array<string, string> $ini
     * @return array<string, float>
     */
    public static function once(string $code, Contender $contender, array $ini = [], bool $lean = false): array
    {
        $worker = new self($contender->load . $code, $ini + $contender->ini, $lean);
        try {
            return $worker->figures(120.0);
        } finally {
            $worker->stop();
        }
    }

    /** @return array<string, string> As in production: OPcache on and JIT off. */
    public static function ini(): array
    {
        $shared = is_file((string) ini_get('extension_dir') . '/opcache.so');

        return ($shared ? ['zend_extension' => 'opcache'] : [])
        + [
            'opcache.enable_cli' => '1',
            'opcache.file_update_protection' => '0',
            'opcache.validate_timestamps' => '0',
            'opcache.jit' => 'disable',
            'memory_limit' => '-1',
        ];
    }

    /** @return array<string, float> Anything but figures, a warning too, is a failure. */
    public function figures(float $timeout = 60.0): array
    {
        $line = $this->read($timeout);
        if (!str_starts_with($line, '{')) {
            while ($this->speaks(0.2) && strlen($line) < 400) {
                $line .= " {$this->read()}";
            }

            throw new \RuntimeException(substr(trim($line), 0, 400));
        }

        /** @var array<string, float> */
        return json_decode($line, true, flags: JSON_THROW_ON_ERROR);
    }

    /** @param array<string, float> $figures */
    public static function report(array $figures): void
    {
        echo json_encode($figures, JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_FORCE_OBJECT), "\n";
    }
}
