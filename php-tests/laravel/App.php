<?php

declare(strict_types=1);

namespace SLock\Testing;

use Illuminate\Support\Arr;

/** One host's copy of the Laravel application in app/, configured as a new project is, with its queue on Redis. */
final class App
{
    private const PROVIDERS = [
        \Illuminate\Auth\AuthServiceProvider::class,
        \Illuminate\Bus\BusServiceProvider::class,
        \Illuminate\Cache\CacheServiceProvider::class,
        \Illuminate\Cookie\CookieServiceProvider::class,
        \Illuminate\Database\DatabaseServiceProvider::class,
        \Illuminate\Filesystem\FilesystemServiceProvider::class,
        \Illuminate\Foundation\Providers\ConsoleSupportServiceProvider::class,
        \Illuminate\Foundation\Providers\FoundationServiceProvider::class,
        \Illuminate\Hashing\HashServiceProvider::class,
        \Illuminate\Queue\QueueServiceProvider::class,
        \Illuminate\Redis\RedisServiceProvider::class,
        \Illuminate\Session\SessionServiceProvider::class,
        \Illuminate\Translation\TranslationServiceProvider::class,
        \Illuminate\View\ViewServiceProvider::class,
        \SLock\Bridge\Laravel\SLockServiceProvider::class,
        \App\Routes::class,
    ];

    public readonly string $base;

    /** This host's slock.dsn. */
    public readonly string $table;

    /** @var array<string, string> Added to the environment of its processes. */
    public array $env = [];

    /** @var array<string, array<string, mixed>> */
    private array $config;

    /**
     * @param array<string, mixed> $settings By their dotted names.
     * @param ?string $table That of another copy, to be on the same host.
     */
    public function __construct(RedisServer $redis, array $settings = [], ?string $table = null)
    {
        $this->base = Scratch::dir();
        $this->table = $table ?? 'shm://' . Scratch::table();
        foreach (['app', 'bin', 'config', 'bootstrap/cache', 'storage/framework/sessions'] as $folder) {
            mkdir("{$this->base}/{$folder}", recursive: true);
        }
        touch("{$this->base}/database.sqlite");
        $this->writeEntryPoints();
        $this->useLibrary(Php::library());
        $this->config = $this->defaults($redis);
        $this->configure($settings);
    }

    /** @param array<string, mixed> $settings By their dotted names. */
    public function configure(array $settings): self
    {
        foreach ($settings as $name => $value) {
            Arr::set($this->config, $name, $value);
        }
        foreach ($this->config as $file => $values) {
            file_put_contents("{$this->base}/config/{$file}.php", '<?php return ' . var_export($values, true) . ';');
        }

        return $this;
    }

    /** Makes this host's `php` and `slock` load that build of the extension, or none. */
    public function useLibrary(?string $library): void
    {
        $command = $library === null ? Plain::start(Php::command(...)) : Php::command(['slock.dsn' => $this->table]);
        $line = $library === null ? '' : "extension={$library}";
        $command[3] = Scratch::file('php.ini', preg_replace('/^extension=.*libslock\.so.*/m', $line, file_get_contents($command[3])));
        $php = implode(' ', array_map(escapeshellarg(...), $command));
        foreach (['php' => $php, 'slock' => $php . ' ' . escapeshellarg(dirname(__DIR__, 2) . '/bin/slock')] as $name => $line) {
            file_put_contents("{$this->base}/bin/{$name}", "#!/bin/sh\nexec {$line} \"\$@\"\n");
            chmod("{$this->base}/bin/{$name}", 0o755);
        }
    }

    public function start(string ...$artisan): Process
    {
        return $this->php("{$this->base}/artisan", ...$artisan);
    }

    /** Runs an Artisan command, which must succeed, and returns its output. */
    public function artisan(string ...$arguments): string
    {
        $process = $this->start(...$arguments);
        $output = $process->finish();
        same(0, $process->wait(), "status after: {$output}");

        return $output;
    }

    /** Runs the body of a function in a new process of the application, and returns its result. */
    public function run(string $code): mixed
    {
        return self::decode($this->spawn($code)->finish());
    }

    /** @return \Closure(string): mixed Like run(), but all calls run in one process. */
    public function shell(): \Closure
    {
        $process = $this->spawn('while ($code = fgets(STDIN)) { echo json_encode(eval("use Illuminate\\Support\\Facades\\{Cache, DB, Queue}; {$code}")), "\n"; }');

        return static function (string $code) use ($process): mixed {
            $process->send($code);

            return self::decode($process->read());
        };
    }

    /** Starts what run() runs. It prints the result as JSON. */
    public function spawn(string $code): Process
    {
        $script = Scratch::file('run.php', <<<PHP
            <?php use Illuminate\\Support\\Facades\\{Cache, DB, Queue};
            (require '{$this->base}/bootstrap/app.php')->make(Illuminate\\Contracts\\Console\\Kernel::class)->bootstrap();
            echo json_encode((function () { {$code} })());
            PHP);

        return $this->php($script);
    }

    /** Dispatches the unique job, and returns how many jobs are queued then. */
    public function dispatchUnique(): int
    {
        return $this->run('App\UniqueJob::dispatch(); return Queue::size();');
    }

    /** Has a worker run the unique job, which must be the next in the queue. */
    public function workUnique(): void
    {
        contains('unique job runs', $this->artisan('queue:work', '--once', '--sleep=0'));
    }

    /** The body is the status, a space and the content. */
    public function request(Fpm $fpm, string $path): FastCgiRequest
    {
        return $fpm->request("{$this->base}/index.php", ['path' => $path]);
    }

    /** Skips a process's lines up to one that has this text. */
    public static function await(Process $process, string $text): void
    {
        $output = '';
        while (!str_contains($output, $text)) {
            check($process->speaks(PATIENCE), "\"{$text}\" follows: {$output}");
            $output .= $process->read() . "\n";
        }
    }

    private static function decode(string $output): mixed
    {
        $result = json_decode($output, true);

        return json_last_error() === JSON_ERROR_NONE ? $result : throw new \RuntimeException("The application printed: {$output}");
    }

    private function php(string ...$arguments): Process
    {
        $php = "{$this->base}/bin/php";

        return new Process([$php, ...$arguments], $this->env + ['PHP_BINARY' => $php, 'PATH' => "{$this->base}/bin:" . getenv('PATH')]);
    }

    private function writeEntryPoints(): void
    {
        $bootstrap = var_export(__DIR__ . '/app/bootstrap.php', true);
        file_put_contents("{$this->base}/bootstrap/app.php", "<?php \$base = dirname(__DIR__); return require {$bootstrap};");
        file_put_contents("{$this->base}/artisan", <<<'PHP'
            <?php use Symfony\Component\Console\{Input\ArgvInput, Output\ConsoleOutput};
            $kernel = (require __DIR__ . '/bootstrap/app.php')->make(Illuminate\Contracts\Console\Kernel::class);
            $status = $kernel->handle($input = new ArgvInput(), new ConsoleOutput());
            $kernel->terminate($input, $status);
            exit($status);
            PHP);
        file_put_contents("{$this->base}/index.php", <<<'PHP'
            <?php
            $kernel = (require __DIR__ . '/bootstrap/app.php')->make(Illuminate\Contracts\Http\Kernel::class);
            $response = $kernel->handle($request = Illuminate\Http\Request::create($_GET['path'], cookies: ['session' => str_repeat('s', 40)]));
            echo $response->getStatusCode(), ' ', $response->getContent();
            $kernel->terminate($request, $response);
            PHP);
    }

    /** @return array<string, array<string, mixed>> */
    private function defaults(RedisServer $redis): array
    {
        $server = ['url' => null, 'host' => '127.0.0.1', 'username' => null, 'password' => null, 'port' => (string) $redis->port];

        return [
            'app' => ['name' => 'Shop', 'env' => 'production', 'url' => 'http://localhost', 'locale' => 'en', 'providers' => self::PROVIDERS],
            'auth' => [
                'defaults' => ['guard' => 'web'],
                'guards' => ['web' => ['driver' => 'session', 'provider' => 'users']],
                'providers' => ['users' => ['driver' => 'database', 'table' => 'users']],
            ],
            'cache' => ['default' => 'slock', 'prefix' => 'shop_cache_', 'stores' => [
                'slock' => ['driver' => 'slock', 'values' => 'redis', 'dsn' => null],
                'redis' => ['driver' => 'redis', 'connection' => 'cache', 'lock_connection' => 'default'],
                'file' => ['driver' => 'file', 'path' => "{$this->base}/storage/framework/cache"],
                'database' => ['driver' => 'database', 'table' => 'cache'],
            ]],
            'database' => [
                'default' => 'sqlite',
                'connections' => ['sqlite' => ['driver' => 'sqlite', 'database' => "{$this->base}/database.sqlite"]],
                'redis' => [
                    'client' => 'phpredis',
                    'options' => ['cluster' => 'redis', 'prefix' => 'shop_database_'],
                    'default' => [...$server, 'database' => '0'],
                    'cache' => [...$server, 'database' => '1'],
                ],
            ],
            'logging' => ['default' => 'errorlog', 'channels' => ['errorlog' => ['driver' => 'errorlog']]],
            'queue' => [
                'default' => 'redis',
                'connections' => ['redis' => ['driver' => 'redis', 'connection' => 'default', 'queue' => 'default', 'retry_after' => 600]],
                'failed' => ['driver' => 'null'],
            ],
            'session' => [
                'driver' => 'file',
                'files' => "{$this->base}/storage/framework/sessions",
                'cookie' => 'session',
                'lifetime' => 120,
                'lottery' => [0, 100],
                'expire_on_close' => false,
                'path' => '/',
                'domain' => null,
                'secure' => false,
            ],
            'view' => ['paths' => [], 'compiled' => "{$this->base}/storage/framework"],
        ];
    }
}
