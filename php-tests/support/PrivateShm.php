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

    /** The namespace's /dev/shm, for listing and stat only: fopen() would resolve the link to the host's. */
    public function dir(): string
    {
        return "/proc/{$this->keeper->pid}/root/dev/shm";
    }
}
