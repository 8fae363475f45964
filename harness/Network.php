<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * Moves this process to a loopback network of its own, which nftables can split in two. Make it before any server. Needs root.
 *
 * A connection belongs to the group of the process that opened it. Each Redis runs in the group that has its port's number.
 */
final class Network
{
    /** The group of the clients that a split leaves with the minority. */
    public const MINORITY = 1;

    private const LABEL = 'add rule inet slock label ct state new meta skgid %1$s ct mark set %1$s';

    public function __construct()
    {
        pcntl_unshare(CLONE_NEWNET);
        self::run('ip', 'link', 'set', 'lo', 'up');
        self::run('nft', 'add table inet slock; add chain inet slock split { type filter hook input priority 0; }');
        self::run('nft', 'add chain inet slock label { type filter hook output priority 0; }');
        self::run('nft', sprintf(self::LABEL, self::MINORITY));

        $folder = Scratch::dir();
        file_put_contents("{$folder}/redis-server", implode("\n", [
            '#!/bin/sh -e',
            'port=$(sed -n "s/^port //p" "$1")',
            sprintf('%s %s', escapeshellarg((string) which('nft')), sprintf(self::LABEL, '$port')),
            'exec setpriv --keep-groups --regid=$port ' . escapeshellarg((string) which('redis-server')) . ' "$@"',
        ]));
        chmod("{$folder}/redis-server", 0o755);
        putenv("PATH={$folder}:" . (string) getenv('PATH'));
    }

    public static function isAvailable(): bool
    {
        $nft = which('nft');

        return $nft !== null && which('ip') !== null && function_exists('pcntl_unshare')
            && (new Process(['unshare', '--net', $nft, 'add table inet probe; add chain inet probe marks; add rule inet probe marks ct mark 1']))->wait() === 0;
    }

    /** @return list<string> Put before a command, makes it a client of the minority. */
    public function minority(): array
    {
        return ['setpriv', '--keep-groups', '--regid=' . self::MINORITY];
    }

    /**
     * Drops every packet between the two sides. Other clients are with the majority, and other servers stay within everyone's reach.
     *
     * @param non-empty-list<RedisServer> $minority
     * @param list<RedisServer> $all
     */
    public function split(array $minority, array $all): void
    {
        $groups = implode(',', [self::MINORITY, ...array_column($minority, 'port')]);
        $majority = array_filter($all, static fn(RedisServer $server): bool => !in_array($server, $minority, true));
        $rule = 'add rule inet slock split meta l4proto tcp ct mark %s { %s } ct original proto-dst { %s } drop';
        self::run('nft', sprintf("{$rule}; {$rule}", '', $groups, self::ports($majority), '!=', $groups, self::ports($minority)));
    }

    public function heal(): void
    {
        self::run('nft', 'flush chain inet slock split');
    }

    /** @param array<RedisServer> $servers Their ports for clients and for a cluster's bus. */
    private static function ports(array $servers): string
    {
        $found = [];
        $configs = array_map(static fn(RedisServer $server): string => (string) file_get_contents("{$server->dir}/redis.conf"), $servers);
        preg_match_all('/^(?:cluster-)?port (\d+)$/m', implode("\n", $configs), $found);

        return implode(',', $found[1]);
    }

    private static function run(string $program, string ...$arguments): void
    {
        Process::run([(string) which($program), ...array_values($arguments)]);
    }
}
