<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

use SLock\Internal\Examiner;

/**
 * What weakens a guarantee on a back end that works.
 *
 * @internal
 */
final class Weaknesses
{
    /** @param int $workers How many of this host's processes may lock at once. */
    public function __construct(
        private readonly Examiner $examiner,
        private readonly int $workers,
    ) {}

    /** @return list<Finding> */
    public function findings(bool $askServers): array
    {
        $settings = $this->examiner->effectiveSettings();
        $findings = [self::scope($settings['backend'], $settings['table'] ?? '')];
        try {
            foreach ($askServers ? $this->examiner->serverFacts() : [] as $facts) {
                array_push($findings, ...$this->ofServer($settings['backend'], $facts));
            }
        } catch (\SLock\Exception $error) {
            $findings[] = Finding::warning('server', "The server's settings are unknown. {$error->getMessage()}", null);
        }

        return array_values(array_filter($findings));
    }

    private static function scope(string $backend, string $table): ?Finding
    {
        if ($backend === 'memory') {
            return Finding::warning('scope', 'memory:// keeps no other process out.', 'Outside tests, use shm:// or Redis.');
        }

        return str_starts_with($table, '/dev/shm/') && self::hasOwnShm()
            ? Finding::warning(
                'scope',
                "The table is in a container's or a service's /dev/shm. Only processes that share that mount are kept out.",
                'If the application also runs in another container, use Redis, or mount one tmpfs folder in each and use shm:///FOLDER/table.',
            )
            : null;
    }

    private static function hasOwnShm(): bool
    {
        $ofInit = @stat('/proc/1/root/dev/shm');
        $ours = @stat('/dev/shm');

        return @file_exists('/.dockerenv')
            || @file_exists('/run/.containerenv')
            || getenv('KUBERNETES_SERVICE_HOST') !== false
            || $ofInit !== false && $ours !== false && $ofInit['dev'] !== $ours['dev'];
    }

    /**
     * @param array<string, string> $facts
     * @return list<?Finding>
     */
    private function ofServer(string $backend, array $facts): array
    {
        if (isset($facts['error'])) {
            return [Finding::warning('server', $facts['error'], 'Locking stops once half of the servers fail.')];
        }
        $server = $facts['server'];
        $isRedis = in_array($backend, ['redis', 'redlock'], true);
        $grace = ($facts['no_grace'] ?? '0') === '1'
            ? Finding::warning('grace', "With grace=0, a second holder can get in when {$server} restarts or fails over.", 'Outside tests, remove grace=0 from the DSN.')
            : null;
        if ($facts['pooled'] === '1') {
            return [$isRedis ? self::redisProxy($server) : $this->pooler($server), $grace];
        }

        return [...$isRedis ? [...self::storage($server, $facts), ...self::access($server, $facts)] : [], $grace, $this->connections($server, $facts)];
    }

    /**
     * @param array<string, string> $facts
     * @return list<Finding>
     */
    private static function storage(string $server, array $facts): array
    {
        $findings = [];
        $policy = $facts['maxmemory_policy'] ?? '';
        if (str_starts_with($policy, 'allkeys') && ($facts['maxmemory'] ?? null) !== '0') {
            $findings[] = Finding::warning(
                'eviction',
                "{$server} evicts by {$policy}. That can end a detached hold, such as a unique job's, and pauses all locking.",
                'Set maxmemory-policy to noeviction or a volatile-* policy.',
            );
        }
        if (($facts['aof_enabled'] ?? null) === '0') {
            $findings[] = Finding::warning(
                'persistence',
                "{$server} has no append-only file. A restart ends the detached holds since its last snapshot; running holders keep their locks.",
                'If you use detach(), --min-hold, unique jobs or stored Keys, set appendonly yes.',
            );
        }

        return $findings;
    }

    /**
     * @param array<string, string> $facts
     * @return list<Finding>
     */
    private static function access(string $server, array $facts): array
    {
        $findings = [];
        if (!isset($facts['maxmemory_policy'])) {
            $findings[] = Finding::warning(
                'acl',
                "{$server} refuses INFO. Its eviction, persistence and connections can't be checked, and before Redis 7 a failover can go unnoticed.",
                'Add +info to the ACL user.',
            );
        }
        if ($facts['pushes'] === '0') {
            $findings[] = Finding::warning(
                'acl',
                "{$server} can't push messages to this user. Waiters poll, and a holder learns of a force only at its next renewal.",
                'Use Redis 6 or later, and add &__slock__* +@pubsub to the ACL user.',
            );
        }
        if ($facts['confined'] === '1') {
            $findings[] = Finding::warning(
                'acl',
                "{$server} allows this user no keys outside the prefix. Deadlocks are found, and evicted locks restored, only within one prefix.",
                'Add ~__slock__* to the ACL user.',
            );
        }

        return $findings;
    }

    /** @param array<string, string> $facts */
    private function connections(string $server, array $facts): ?Finding
    {
        if (!isset($facts['maxclients'], $facts['connected_clients'])) {
            return null;
        }
        [$limit, $used] = [(int) $facts['maxclients'], (int) $facts['connected_clients']];
        $message = "{$server} allows {$limit} connections and has {$used}. This host may need {$this->workers} for locks.";

        return $this->workers > $limit || $used >= (0.9 * $limit)
            ? Finding::warning('connections', $message, 'Raise maxclients or max_connections above the workers of all hosts, plus the other clients.')
            : Finding::ok('connections', $message);
    }

    private function pooler(string $server): Finding
    {
        return Finding::warning(
            'pooler',
            "{$server} is a pooler. Each holder takes one of its connections, and waiters poll and are not served in order.",
            "Make its pool larger than the holders of all hosts (up to {$this->workers} here), and its transaction_timeout longer than any hold.",
        );
    }

    private static function redisProxy(string $server): Finding
    {
        return Finding::warning(
            'pooler',
            "{$server} is a proxy for several servers. Waiters poll, and the servers' eviction and persistence can't be checked.",
            "Keep the proxy's timeout well below the DSN's, or lock on one Redis directly.",
        );
    }
}
