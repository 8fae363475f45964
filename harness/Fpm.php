<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A PHP-FPM pool with slock loaded. */
final class Fpm extends Server
{
    /**
     * @param array<string, string|int|float> $ini
     * @param array<string, string|int> $pool Pool directives, such as request_terminate_timeout.
     * @param ?string $user The workers' user; needs root. Default: this process's.
     * @param list<string> $wrapper Runs the master, such as ['nsenter', …].
     */
    public function __construct(
        int $workers = 2,
        private readonly array $ini = [],
        array $pool = [],
        ?string $user = null,
        private readonly array $wrapper = [],
    ) {
        parent::__construct();
        $pool += ['listen' => "127.0.0.1:{$this->port}", 'listen.backlog' => 4096, 'pm' => 'static', 'pm.max_children' => $workers];
        $pool += ['clear_env' => 'no', 'catch_workers_output' => 'yes'] + ($user === null ? [] : ['user' => $user]);
        $config = "[global]\nerror_log = {$this->dir}/log\n[test]\n";
        foreach ($pool as $name => $value) {
            $config .= "{$name} = {$value}\n";
        }
        file_put_contents("{$this->dir}/fpm.conf", $config);
        $this->start();
    }

    /**
     * Sends a request for a script file and returns at once.
     *
     * @param array<string, mixed> $query Its $_GET.
     */
    public function request(string $script, array $query = []): FastCgiRequest
    {
        return new FastCgiRequest($this->port, $script, $query);
    }

    /**
     * The same for PHP code without the opening tag. Each say() reaches read() at once.
     *
     * @param array<string, mixed> $query Its $_GET.
     */
    public function run(string $code, array $query = []): FastCgiRequest
    {
        return $this->request(Scratch::file('request.php', Php::script("ob_implicit_flush(); {$code}")), $query);
    }

    protected function commandLine(): array
    {
        $fpm = Php::fpm() ?? throw new \RuntimeException('No php-fpm for this PHP: install it, or set PHP_FPM.');

        return [...$this->wrapper, $fpm, ...Php::options($this->ini), '--nodaemonize', '--allow-to-run-as-root', '--fpm-config', "{$this->dir}/fpm.conf"];
    }
}
