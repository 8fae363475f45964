<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A mount namespace with an empty /dev/shm, where the default table can be tested. Needs root. */
final class PrivateShm
{
    private readonly Process $keeper;

    /** @param string $options For mounting the tmpfs, such as "size=1m" or "ro". */
    public function __construct(string $options = 'size=64m')
    {
        $script = 'mount -t tmpfs -o "$0" tmpfs /dev/shm && echo mounted && read -r _';
        $this->keeper = new Process(['unshare', '--mount', '--propagation', 'private', 'sh', '-c', $script, $options]);
        $this->keeper->expect('mounted');
    }

    /** @return list<string> Put before a command, runs it in the namespace. */
    public function wrapper(?string $user = null): array
    {
        return ['nsenter', '--mount', "--target={$this->keeper->pid}", ...($user === null ? [] : Process::asUser($user))];
    }

    /** @param array<string, string|int|float> $ini */
    public function peer(?string $user = null, array $ini = []): Peer
    {
        return new Peer(['prefix' => null], $ini + ['slock.dsn' => 'shm://'], $this->wrapper($user));
    }

    /** @return list<string> What the namespace's /dev/shm holds, hidden files too. */
    public function files(): array
    {
        return array_values(array_filter(explode("\n", Process::run([...$this->wrapper(), 'ls', '-A', '/dev/shm']))));
    }

    /** @param string $format For stat(1). */
    public function stat(string $file, string $format): string
    {
        return trim(Process::run([...$this->wrapper(), 'stat', "--format={$format}", "/dev/shm/{$file}"]));
    }
}
