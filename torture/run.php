<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Options;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php torture/run.php [OPTION...]

    Runs a lost-update workload under faults on each back end, and checks its history.

      --backend=A,B    Only these: shm, shm-lease, flock, mysql, postgresql, postgresql-pgbouncer, redis,
                       redis-lease, redis-volatile, redis-allkeys, redis-twemproxy, redis-haproxy, sentinel,
                       cluster, redlock; every-redis stands for the last nine
      --library=A,B    Whose locks: slock (the default), symfony, laravel. The last two run on one Redis,
                       Sentinel and Cluster, and their overlaps are counted but fail nothing
      --faults=A,B     Only these faults on the servers, such as flush,restart,stall,evict,kill-master
      --jobs=N         Run N at a time (default 1)
      --seed=N         Seeds the workload and the faults (default: random)
      --seconds=N      Run each for this long. Default: 60, and shm on to 10 million holds and 10,000 kills
      --broken=DEFECT  Plant a defect, to see it caught on shm-lease: overlap, fence, silence, leak
      --keep=DIR       Keep each history and its logs in a new folder under DIR; history.php prints it
      --publish        Put each result into torture/results.json and docs/evidence.md

    Sentinel and Cluster get partitions only as root, with ip and nft.
    The library is SLOCK_SO (default target/release/libslock.so).
    TEXT;

Options::main(USAGE, static function (Options $options): bool {
    if ($options->flag('publish') && ($options->flag('broken') || $options->flag('faults'))) {
        throw new \RuntimeException('Only the whole workload is published: leave out --broken and --faults.');
    }

    return Campaign::run(Order::allOf($options), $options->number('jobs') ?? 1, $options->flag('publish') ? new Publication() : null);
});
