<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * `slock top`: reads the statistics at intervals and shows the difference.
 *
 * @phpstan-import-type Lock from \SLock
 */
final class Top
{
    /** Alternate screen, no cursor, no wrapping; and back. */
    private const ENTER = "\e[?1049h\e[?25l\e[?7l";
    private const LEAVE = "\e[?7h\e[?25h\e[?1049l";

    private readonly float $interval;
    private readonly float $count;
    private readonly bool $json;
    private readonly bool $live;
    private bool $quit = false;
    private float $comparedAt = -INF;

    /** @var list<string> */
    private array $warnings = [];

    public function __construct(
        Arguments $arguments,
        private readonly \SLock $locker,
        private readonly Table $table,
        private readonly Source $source,
    ) {
        $arguments->operands(0, 0);
        $this->json = $arguments->has('json');
        $this->live = !$this->json && !$arguments->has('count') && stream_isatty(STDOUT) && stream_isatty(STDIN);
        $this->interval = min(3600.0, $arguments->seconds('interval', 0.05) ?? 1.0);
        $this->count = $arguments->number('count', 1.0) ?? ($this->live ? INF : 1.0);
    }

    public function watch(): int
    {
        if (!$this->live) {
            return $this->loop();
        }
        Failure::unlessLoaded('pcntl');
        pcntl_async_signals(true);
        foreach ([SIGHUP, SIGINT, SIGQUIT, SIGTERM] as $signal) {
            pcntl_signal($signal, fn(): bool => $this->quit = true);
        }
        $settings = self::stty('-g');
        self::stty('-icanon -echo susp undef');
        echo self::ENTER;
        try {
            return $this->loop();
        } finally {
            echo self::LEAVE;
            self::stty(escapeshellarg($settings));
        }
    }

    private function loop(): int
    {
        [$before, $then] = [\SLock::stats(), Posix::now()];
        for ($shown = 0; $shown < $this->count; $shown++) {
            $this->pause($this->live && $shown === 0 ? min(0.2, $this->interval) : $this->interval);
            if ($this->quit) {
                break;
            }
            [$after, $now] = [\SLock::stats(), Posix::now()];
            $this->show(Activity::between($before, $after, $now - $then));
            [$before, $then] = [$after, $now];
        }

        return 0;
    }

    /** @param list<Activity> $activities */
    private function show(array $activities): void
    {
        $locks = $this->locks();
        $warnings = $this->warnings();
        if ($this->json) {
            echo Text::json(['names' => $activities, 'locks' => is_string($locks) ? null : $locks, 'dsn' => $this->source->dsn, 'warnings' => $warnings]);
        } elseif ($this->live) {
            $size = array_map(intval(...), explode(' ', self::stty('size')));
            $frame = new Frame($size[0] ?: 24, ($size[1] ?? 0) ?: 80, colour: (string) getenv('NO_COLOR') === '');
            echo "\e[H\e[K", implode("\n\e[K", $frame->draw($this->source->dsn, $warnings, $activities, $locks)), "\e[J";
        } else {
            echo Text::lines((new Frame(50, 100, colour: false))->draw($this->source->dsn, $warnings, $activities, $locks));
        }
    }

    /** @return list<Lock>|string The statistics are worth showing even if the back end cannot list its locks. */
    private function locks(): array|string
    {
        try {
            return $this->table->isUnused() ? [] : $this->locker->locks();
        } catch (\SLock\Exception $error) {
            return $error->getMessage();
        }
    }

    /** @return list<string> A comparison looks at every process of the host, so it serves for five seconds. */
    private function warnings(): array
    {
        if (Posix::now() >= ($this->comparedAt + 5)) {
            [$this->warnings, $this->comparedAt] = [$this->source->warnings(), Posix::now()];
        }

        return $this->warnings;
    }

    /** A key ends the pause, and q the command. */
    private function pause(float $seconds): void
    {
        [$keys, $none] = [[STDIN], null];
        if (!$this->live) {
            usleep(max(0, (int) ($seconds * 1e6)));
        } elseif (@stream_select($keys, $none, $none, 0, (int) ($seconds * 1e6))) {
            $typed = (string) fread(STDIN, 64);
            $this->quit = $this->quit || $typed === '' || str_contains($typed, 'q');
        }
    }

    private static function stty(string $arguments): string
    {
        return (string) exec("stty {$arguments}");
    }
}
