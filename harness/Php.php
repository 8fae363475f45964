<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * The PHP build under test, chosen by PHP, PHP_FPM and PHP_CONFIG, with the library at SLOCK_SO.
 *
 * It runs on a php.ini of its own, so an installed slock and the host's table are left alone.
 */
final class Php
{
    /** Loaded, in this order, where the build has them as shared objects. */
    private const EXTENSIONS = 'ctype posix pcntl sockets sysvsem tokenizer mbstring iconv phar mysqlnd pdo pdo_mysql pdo_pgsql pdo_sqlite dom igbinary redis apcu';

    /** A relocated build, such as conda's, pads extension_dir with NULs. */
    private const PROBE = 'echo json_encode([PHP_BINARY, PHP_VERSION, rtrim(ini_get("extension_dir"), "\0"), get_loaded_extensions()]);';

    /**
     * The command that runs PHP with slock. Append a script and its arguments.
     *
     * @param array<string, string|int|float> $ini
     * @param bool $lean True loads no other extension but posix and pcntl, which makes a start or a fork much cheaper. So does SLOCK_TEST_LEAN.
     * @return list<string>
     */
    public static function command(array $ini = [], bool $lean = false): array
    {
        return [self::binary(), ...self::options($ini, $lean)];
    }

    /**
     * The options that load slock, for the CLI and FPM alike. The new process shares this one's table and test prefix.
     *
     * @param array<string, string|int|float> $ini
     * @return list<string>
     */
    public static function options(array $ini = [], bool $lean = false): array
    {
        Backend::prefix();
        $own = (string) ini_get('slock.dsn');
        if (str_starts_with($own, 'shm:///')) {
            $ini += ['slock.dsn' => $own];
        }
        $options = ['-n', '-c', self::home() . ($lean || env('SLOCK_TEST_LEAN') !== null ? '/lean.ini' : '/php.ini')];
        foreach ($ini as $name => $value) {
            array_push($options, '-d', "{$name}=\"" . addcslashes((string) $value, '"\\$') . '"');
        }

        return $options;
    }

    public static function binary(): string
    {
        return self::build()[0];
    }

    /** The FPM of the same version, if there is one. */
    public static function fpm(): ?string
    {
        $chosen = env('PHP_FPM');
        if ($chosen !== null) {
            return which($chosen);
        }
        $prefix = dirname(self::binary(), 2);
        $version = implode('.', array_slice(explode('.', self::build()[1]), 0, 2));

        return which("{$prefix}/sbin/php-fpm{$version}") ?? which("{$prefix}/sbin/php-fpm") ?? which("{$prefix}/bin/php-fpm");
    }

    /** PHP's own phpt runner, from the build's development files. */
    public static function runTests(): string
    {
        $config = env('PHP_CONFIG') ?? dirname(self::binary()) . '/' . str_replace('php', 'php-config', basename(self::binary()));
        $prefix = trim(Process::run([$config, '--prefix']));
        $extensions = trim(Process::run([$config, '--extension-dir']));
        foreach ([$extensions, "{$prefix}/lib/php", "{$prefix}/lib64/php", "{$prefix}/lib"] as $folder) {
            if (is_file("{$folder}/build/run-tests.php")) {
                return "{$folder}/build/run-tests.php";
            }
        }

        throw new \RuntimeException("No run-tests.php under {$prefix}: install PHP's development files, or set PHP_CONFIG.");
    }

    /** A copy of the library that every user can load. */
    public static function library(): string
    {
        return self::home() . '/libslock.so';
    }

    /** @return list<string> A wrapper for a Child, a Peer or an Fpm, which then loads this build of slock instead. */
    public static function withLibrary(string $library): array
    {
        $script = 'sed "s|^extension=.*libslock.so.*|extension=$1|" "$5" > "$0"; php=$2; shift 5; exec "$php" -n -c "$0" "$@"';

        return ['sh', '-c', $script, Scratch::file('php.ini'), $library];
    }

    /** The source of a script that runs this code with the harness loaded and say(), hear(), now() and new_lock() imported. */
    public static function script(string $code): string
    {
        $autoload = var_export(self::home() . '/autoload.php', true);

        return "<?php use function SLock\\Testing\\{briefly, hear, new_lock, now, say}; require_once {$autoload}; {$code}\n";
    }

    /** A folder with php.ini, the library and the harness, for users who cannot read the checkout. Children inherit it. */
    private static function home(): string
    {
        $home = env('SLOCK_TEST_HOME');
        if ($home !== null) {
            return $home;
        }
        $library = env('SLOCK_SO') ?? dirname(__DIR__) . '/target/release/libslock.so';
        if (!is_file($library)) {
            throw new \RuntimeException("No library at {$library}: run `cargo build --release`, or set SLOCK_SO.");
        }
        $home = Scratch::dir();
        chmod($home, 0o755);
        copy($library, "{$home}/libslock.so");
        foreach ((array) glob(__DIR__ . '/*.php') as $file) {
            copy((string) $file, $home . '/' . basename((string) $file));
        }
        $table = Scratch::table();
        file_put_contents("{$home}/php.ini", self::ini($home, $table, self::EXTENSIONS));
        file_put_contents("{$home}/lean.ini", self::ini($home, $table, 'posix pcntl'));
        Process::run(['chmod', '-R', 'a+rX', $home]);
        putenv("SLOCK_TEST_HOME={$home}");

        return $home;
    }

    private static function ini(string $home, string $table, string $extensions): string
    {
        [, , $folder, $builtIn] = self::build();
        $lines = ['error_reporting=-1', 'display_errors=1', 'html_errors=0', 'log_errors=0', 'apc.enable_cli=1'];
        foreach (array_diff(explode(' ', $extensions), array_map(strtolower(...), $builtIn)) as $extension) {
            if (is_file("{$folder}/{$extension}.so")) {
                $lines[] = "extension={$extension}";
            }
        }
        $lines[] = "extension=\"{$home}/libslock.so\"";
        $lines[] = "slock.dsn=\"shm://{$table}\"";

        return implode("\n", $lines) . "\n";
    }

    /** @return array{string, string, string, list<string>} Binary, version, extension folder and built-in extensions. */
    private static function build(): array
    {
        $build = env('SLOCK_TEST_BUILD') ?? Process::run([env('PHP') ?? PHP_BINARY, '-n', '-r', self::PROBE]);
        putenv("SLOCK_TEST_BUILD={$build}");

        /** @var array{string, string, string, list<string>} */
        return json_decode($build, true, flags: JSON_THROW_ON_ERROR);
    }
}
