<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A host name that a test can move between loopback addresses, in a private /etc/hosts. Needs root. */
final class HostName
{
    public const NAME = 'primary.test';

    private readonly string $hosts;

    public function __construct()
    {
        $this->hosts = Scratch::file('hosts');
        $this->moveTo('127.0.0.1');
    }

    /** @return list<string> Put before a command, lets it see the name. */
    public function wrapper(): array
    {
        return ['unshare', '--mount', '--propagation', 'private', 'sh', '-c', 'mount --bind "$0" /etc/hosts && exec "$@"', $this->hosts];
    }

    /** Overwrites the one line in place, so that no look-up misses it and asks a name server. */
    public function moveTo(string $address): void
    {
        $file = fopen($this->hosts, 'c') ?: throw new \RuntimeException("Cannot write {$this->hosts}.");
        fwrite($file, sprintf("%-15s %s\n", $address, self::NAME));
        fclose($file);
    }
}
