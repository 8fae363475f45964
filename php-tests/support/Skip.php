<?php

declare(strict_types=1);

namespace SLock\Testing;

/** For SKIPIF sections: each method ends the script with the reason unless its need is met. */
final class Skip
{
    public static function unless(bool $met, string $reason): void
    {
        if (!$met) {
            exit("skip {$reason}");
        }
    }

    public static function unlessExtension(string ...$extensions): void
    {
        foreach ($extensions as $extension) {
            self::unless(extension_loaded($extension), "this PHP lacks {$extension}");
        }
    }

    public static function unlessProgram(string ...$programs): void
    {
        foreach ($programs as $program) {
            self::unless(which($program) !== null, "{$program} is not installed");
        }
    }

    /** @param string $file On the include path, such as "Symfony/Component/Lock/autoload.php". */
    public static function unlessLibrary(string $file): void
    {
        self::unless(stream_resolve_include_path($file) !== false, "{$file} is not on the include path");
    }

    public static function unlessFpm(): void
    {
        self::unless(Php::fpm() !== null, 'no php-fpm for this PHP; set PHP_FPM');
    }

    /** SLock finds a pool's configuration by FPM's process titles. */
    public static function unlessFpmTitles(): void
    {
        self::unlessFpm();
        self::unless(env('SLOCK_TEST_UNPACKED') === null, 'this FPM is started through its loader, which hides its process titles');
    }

    public static function unlessThreads(): void
    {
        self::unless(env('SLOCK_THREAD_HOST') !== null, 'needs a thread-safe PHP; run `make matrix ROWS=zts`');
    }

    public static function unlessBridgeOf(string $release): void
    {
        self::unless(bridge_of($release) !== null, "needs git, and the commit of {$release} in the checkout");
    }

    public static function unlessRoot(): void
    {
        self::unless(posix_geteuid() === 0, 'needs root to act as other users');
    }

    public static function unlessNamespaces(): void
    {
        $probe = new Process(['unshare', '--mount', '--pid', '--fork', 'true']);
        self::unless($probe->wait() === 0, 'may not create mount and PID namespaces');
    }

    public static function unlessSwoole(): void
    {
        self::unless(env('SWOOLE_SO') !== null, 'no Swoole; set SWOOLE_SO to its swoole.so');
    }

    /** The test then loads it with `require env('REVOLT_AUTOLOAD')`. */
    public static function unlessRevolt(): void
    {
        $autoload = env('REVOLT_AUTOLOAD');
        self::unless($autoload !== null, 'no Revolt; set REVOLT_AUTOLOAD to an autoloader that knows revolt/event-loop');
        require_once $autoload;
    }

    public static function unlessAmp(): void
    {
        self::unlessRevolt();
        self::unless(function_exists('Amp\async'), 'REVOLT_AUTOLOAD does not load amphp/amp 3');
    }

    public static function underValgrind(string $reason): void
    {
        self::unless(env('SLOCK_TEST_VALGRIND') === null, "under Valgrind: {$reason}");
    }
}
