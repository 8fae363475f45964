<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\Php;
use SLock\Testing\Process;

use function SLock\Testing\env;
use function SLock\Testing\which;

/** When and where figures are taken. */
final class Machine
{
    private const PEERS = ['redis-server', 'mariadb-server', 'postgresql', 'php-apcu', 'php-redis', 'php-symfony-lock', 'php-malkusch-lock', 'php-illuminate-cache'];

    /** @return array{date: string, summary: string} */
    public static function describe(): array
    {
        $model = [];
        preg_match('/^model name\s*: (.*)$/m', (string) file_get_contents('/proc/cpuinfo'), $model);
        $cores = trim(Process::run(['nproc']));
        $swoole = env('SWOOLE_SO') === null ? [] : ['-d', 'extension=' . (string) env('SWOOLE_SO')];
        $php = Process::run([Php::binary(), '-n', ...$swoole, '-r', 'echo PHP_VERSION, defined("SWOOLE_VERSION") ? ", Swoole " . SWOOLE_VERSION : "";']);

        return [
            'date' => date('Y-m-d'),
            'summary' => implode(', ', ["{$cores} cores of " . ($model[1] ?? php_uname('m')), "PHP {$php}", ...self::packages()]),
        ];
    }

    /** @return list<string> The installed peers with their upstream versions, where dpkg knows them. */
    private static function packages(): array
    {
        $listing = which('dpkg-query') === null ? '' : (new Process(['dpkg-query', '--show', ...self::PEERS]))->finish();
        $found = [];
        preg_match_all('/^(\S+)\t(?:\d+:)?([\d.]+)/m', $listing, $found);

        return array_values(array_map(static fn(string $name, string $version): string => "{$name} {$version}", $found[1], $found[2]));
    }
}
