<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Testing\RedisCluster;
use SLock\Testing\RedisSentinel;

use function SLock\Testing\env;

/** SLock and its peers, each used as its manual shows. */
final class Contenders
{
    public const COMPARE_AND_DELETE = 'if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0';

    private const OR_FAIL = 'or throw new RuntimeException("A free lock was refused.");';
    private const SET = '$redis[0]->set($name, $token = bin2hex(random_bytes(16)), ["nx", "px" => 5000])';

    /**
     * @param string|list<string>|null $dsn Null is `new SLock()`, on a table that slock.dsn names.
     * @param string $options The constructor's other arguments.
     */
    public static function slock(string|array|null $dsn, string $method = 'lock', string $options = 'timeout: 30'): Contender
    {
        return new Contender(self::newSlock($dsn, $options), "\$lock->{$method}(\$name);", '$lock->release($name);');
    }

    /** @param string|list<string>|null $dsn */
    public static function newSlock(string|array|null $dsn, string $options = 'timeout: 30'): string
    {
        return '$lock = new SLock(' . ($dsn === null ? '' : var_export($dsn, true) . ", {$options}") . ');';
    }

    /** @param bool $integers APCu takes only strings, so it has to convert them. */
    public static function apcu(bool $integers = false): Contender
    {
        return new Contender('', ($integers ? '$name = (string) $name;' : '') . 'apcu_add($name, 1, 5) ' . self::OR_FAIL, 'apcu_delete($name);');
    }

    public static function apcClass(): Contender
    {
        $load = 'require_once ' . var_export(__DIR__ . '/ApcLock.php', true) . ';';

        return new Contender('$lock = new SLock\Bench\ApcLock();', '$lock->lock($name);', '$lock->release($name);', load: $load);
    }

    /** One file, opened beforehand, whatever the name. */
    public static function flock(string $path, string $mode = 'LOCK_EX'): Contender
    {
        return new Contender('$file = fopen(' . var_export($path, true) . ', "c");', "flock(\$file, {$mode});", 'flock($file, LOCK_UN);');
    }

    /** A file for each name, which is left behind. */
    public static function flockByName(string $folder): Contender
    {
        return new Contender('', '$file = fopen(' . var_export("{$folder}/", true) . ' . md5($name), "c"); flock($file, LOCK_EX);', 'fclose($file);');
    }

    public static function sysvsem(int $key): Contender
    {
        return new Contender("\$semaphore = sem_get({$key}, 1, 0600);", 'sem_acquire($semaphore);', 'sem_release($semaphore);');
    }

    /** One mutex, made before the fork, whatever the name. */
    public static function swooleLock(): Contender
    {
        return new Contender('$mutex = $GLOBALS["mutex"];', '$mutex->lock();', '$mutex->unlock();', load: '$mutex = new Swoole\Lock(SWOOLE_MUTEX);', ini: self::swoole());
    }

    /** @return array<string, string> The settings that load Swoole. */
    public static function swoole(): array
    {
        return ['extension' => env('SWOOLE_SO') ?? throw new Skipped('SWOOLE_SO names no swoole.so')];
    }

    /** SET NX PX with a random token, then a cached compare-and-delete script. It never waits. */
    public static function recipe(int $port, bool $persistent = false): Contender
    {
        return self::recipeOn(self::phpredis([$port], $persistent));
    }

    /** The same, but it tries again every 5 ms, for as long as SLock waits by default. */
    public static function pollingRecipe(int $port): Contender
    {
        $wait = 'for ($end = hrtime(true) + 6e9; !' . self::SET . '; usleep(5000)) { hrtime(true) < $end or throw new SLock\TimeoutException(); }';

        return self::recipeOn(self::phpredis([$port], false), $wait);
    }

    /** The same, on the master that one Sentinel names. */
    public static function sentinelRecipe(RedisSentinel $set, bool $persistent): Contender
    {
        $ask = '$address = $sentinel[0]->rawCommand("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "' . RedisSentinel::MASTER . '");';

        return self::recipeOn(self::phpredis([$set->sentinels[0]->port], $persistent, variable: 'sentinel') . $ask . self::phpredis(['(int) $address[1]'], $persistent));
    }

    public static function clusterRecipe(RedisCluster $cluster, bool $persistent): Contender
    {
        return self::recipeOn(sprintf('$redis[] = new RedisCluster(null, ["%s"], 1, 1, %s);', $cluster->nodes[0]->address(), var_export($persistent, true)));
    }

    /**
     * @param list<int> $ports
     * @param float $timeout For each connect and read; 0 is PHP's default.
     */
    public static function malkusch(array $ports, bool $persistent = false, float $timeout = 0.0): Contender
    {
        return new Contender(
            self::phpredis($ports, $persistent, $timeout),
            '(new malkusch\lock\mutex\PHPRedisMutex($redis, $name, 30))->synchronized(function () use (&$waits, $asked) {',
            '});',
            load: 'require_once "Malkusch/Lock/autoload.php";',
        );
    }

    /** Statements prepared once, on the server. */
    public static function pdo(string $dsn): Contender
    {
        return self::getLock($dsn, '[PDO::ATTR_EMULATE_PREPARES => false]');
    }

    /** For one lock, preparing on the client saves two round trips. */
    public static function pdoOnce(string $dsn, bool $persistent): Contender
    {
        return self::getLock($dsn, '[PDO::ATTR_PERSISTENT => ' . var_export($persistent, true) . ']');
    }

    /**
     * Code that connects phpredis to each port, and appends it to that array.
     *
     * @param list<int|string> $ports
     */
    public static function phpredis(array $ports, bool $persistent, float $timeout = 0.0, string $variable = 'redis'): string
    {
        $connect = $persistent ? 'pconnect' : 'connect';

        return implode('', array_map(
            static fn(int|string $port): string => "(\${$variable}[] = new Redis())->{$connect}('127.0.0.1', {$port}, {$timeout}, null, 0, {$timeout});",
            $ports,
        ));
    }

    private static function recipeOn(string $setup, string $take = self::SET . ' ' . self::OR_FAIL): Contender
    {
        return new Contender($setup, $take, sprintf('$redis[0]->evalSha("%s", [$name, $token], 1) %s', sha1(self::COMPARE_AND_DELETE), self::OR_FAIL));
    }

    private static function getLock(string $dsn, string $options): Contender
    {
        return new Contender(
            '$db = new PDO(' . var_export($dsn, true) . ", options: {$options});"
            . '$get = $db->prepare("SELECT GET_LOCK(?, 30)"); $free = $db->prepare("SELECT RELEASE_LOCK(?)");',
            '$get->execute([$name]); $get->fetchColumn() ' . self::OR_FAIL,
            '$free->execute([$name]); $free->fetchColumn() ' . self::OR_FAIL,
        );
    }
}
