<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One process of a thread-safe PHP, which serves requests on several threads. The program is matrix/threads.c. */
final class ThreadHost extends Process
{
    /** @var list<Thread> */
    private array $threads = [];

    private readonly string $iniFile;

    /** @param array<string, string> $ini */
    public function __construct(array $ini = [])
    {
        $this->iniFile = Scratch::file('php.ini', self::settings($ini));
        parent::__construct([(string) env('SLOCK_THREAD_HOST'), $this->iniFile]);
    }

    /**
     * Ends the threads, and starts PHP again in the same process.
     *
     * @param array<string, string> $ini
     */
    public function reload(array $ini): void
    {
        $this->endThreads();
        file_put_contents($this->iniFile, self::settings($ini));
        $this->send('reload');
    }

    public function thread(): Thread
    {
        $fifo = Scratch::dir() . '/commands';
        posix_mkfifo($fifo, 0o600);
        $this->send($fifo);
        $line = $this->read();
        check(str_starts_with($line, 'thread '), "a thread starts without a word, but the host printed: {$line}");

        return $this->threads[] = new Thread($fifo, "/proc/{$this->pid}/task/" . substr($line, strlen('thread ')));
    }

    /** @return array{threads: int, descriptors: int, mappings: int} The mappings are those of shared files. */
    public function resources(): array
    {
        return [
            'threads' => count(glob("/proc/{$this->pid}/task/*")),
            'descriptors' => count(scandir("/proc/{$this->pid}/fd")),
            'mappings' => substr_count((string) file_get_contents("/proc/{$this->pid}/maps"), ' rw-s '),
        ];
    }

    public function endThreads(): void
    {
        foreach ($this->threads as $thread) {
            $thread->end();
        }
    }

    /** Ends the threads and PHP, and checks that nothing crashed or complained. */
    public function shutDown(): void
    {
        $this->endThreads();
        same('', $this->finish(), "the host's output");
        same(0, $this->wait(), "the host's exit status");
    }

    /** @param array<string, string> $ini */
    private static function settings(array $ini): string
    {
        $options = Php::options();
        $settings = (string) file_get_contents($options[(int) array_search('-c', $options, true) + 1]);
        foreach ($ini as $name => $value) {
            $settings .= "{$name}=\"{$value}\"\n";
        }

        return $settings;
    }
}
