<?php

declare(strict_types=1);

namespace SLock\Bench;

/** SLock and its peers, each used as its manual shows. */
final class Contenders
{
    public const COMPARE_AND_DELETE = 'if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0';

    private const SYMFONY = 'require_once "Symfony/Component/Lock/autoload.php";';
    private const LARAVEL = 'require_once "Illuminate/Cache/autoload.php";';
    private const OR_FAIL = 'or throw new RuntimeException("A free lock was refused.");';

    /** @param string|list<string> $dsn */
    public static function slock(string|array $dsn, string $method = 'lock'): Contender
    {
        return new Contender(self::newSlock($dsn), "\$lock->{$method}(\$name);", '$lock->release($name);');
    }

    /** @param string|list<string> $dsn */
    public static function newSlock(string|array $dsn): string
    {
        return '$lock = new SLock(' . var_export($dsn, true) . ', timeout: 30);';
    }

    /** @param bool $integers APCu takes only strings, so it has to convert them. */
    public static function apcu(bool $integers = false): Contender
    {
        return new Contender('', ($integers ? '$name = (string) $name;' : '') . 'apcu_add($name, 1, 5) ' . self::OR_FAIL, 'apcu_delete($name);');
    }

    public static function apcClass(): Contender
    {
        return new Contender('$lock = new SLock\Bench\ApcLock();', '$lock->lock($name);', '$lock->release($name);');
    }

    /** One file, opened beforehand, whatever the name. */
    public static function flock(string $path, string $mode = 'LOCK_EX'): Contender
    {
        return new Contender('$file = fopen(' . var_export($path, true) . ', "c");', "flock(\$file, {$mode});", 'flock($file, LOCK_UN);');
    }

    public static function sysvsem(int $key): Contender
    {
        return new Contender("\$semaphore = sem_get({$key}, 1, 0600);", 'sem_acquire($semaphore);', 'sem_release($semaphore);');
    }

    /** SET NX PX with a random token, then a cached compare-and-delete script. It never waits. */
    public static function recipe(int $port, bool $persistent = false): Contender
    {
        return new Contender(
            self::phpredis([$port], $persistent),
            '$redis[0]->set($name, $token = bin2hex(random_bytes(16)), ["nx", "px" => 5000]) ' . self::OR_FAIL,
            sprintf('$redis[0]->evalSha("%s", [$name, $token], 1) %s', sha1(self::COMPARE_AND_DELETE), self::OR_FAIL),
        );
    }

    /**
     * @param list<int> $ports
     * @param float $timeout For each connect and read; 0 is PHP's default.
     */
    public static function malkusch(array $ports, bool $persistent = false, float $timeout = 0.0): Contender
    {
        return new Contender(
            'require_once "Malkusch/Lock/autoload.php";' . self::phpredis($ports, $persistent, $timeout),
            '(new malkusch\lock\mutex\PHPRedisMutex($redis, $name, 30))->synchronized(function () use (&$waits, $asked) {',
            '});',
        );
    }

    /** @param bool $ttl False passes `ttl: null`, which leaves the expiry to the store and saves a round trip. */
    public static function symfonyRedis(int $port, bool $persistent = false, string $method = 'acquire', bool $ttl = true): Contender
    {
        return self::symfony(self::phpredis([$port], $persistent), 'Symfony\Component\Lock\Store\RedisStore($redis[0])', $method, $ttl);
    }

    public static function symfonyFlock(string $folder): Contender
    {
        return self::symfony('', 'Symfony\Component\Lock\Store\FlockStore(' . var_export($folder, true) . ')', ttl: false);
    }

    public static function symfonyBridge(string $dsn): Contender
    {
        return self::symfony(self::loadBridges(), 'SLock\Bridge\Symfony\SLockStore(' . var_export($dsn, true) . ')');
    }

    public static function laravelRedis(int $port, bool $persistent = false): Contender
    {
        $config = var_export(['default' => ['host' => '127.0.0.1', 'port' => $port, 'persistent' => $persistent]], true);

        return self::laravel('', "Illuminate\\Cache\\RedisStore(new Illuminate\\Redis\\RedisManager(null, 'phpredis', {$config}))");
    }

    public static function laravelBridge(string $dsn): Contender
    {
        return self::laravel(self::loadBridges(), 'SLock\Bridge\Laravel\SLockStore(new Illuminate\Cache\ArrayStore(), ' . var_export($dsn, true) . ')');
    }

    /** Statements prepared once, on the server. */
    public static function pdo(string $dsn): Contender
    {
        return new Contender(
            '$db = new PDO(' . var_export($dsn, true) . ', options: [PDO::ATTR_EMULATE_PREPARES => false]);'
            . '$get = $db->prepare("SELECT GET_LOCK(?, 30)"); $free = $db->prepare("SELECT RELEASE_LOCK(?)");',
            '$get->execute([$name]); $get->fetchColumn() ' . self::OR_FAIL,
            '$free->execute([$name]); $free->fetchColumn() ' . self::OR_FAIL,
        );
    }

    private static function symfony(string $setup, string $store, string $method = 'acquire', bool $ttl = true): Contender
    {
        return new Contender(
            self::SYMFONY . "{$setup} \$factory = new Symfony\\Component\\Lock\\LockFactory(new {$store});",
            '$lock = $factory->createLock($name' . ($ttl ? '' : ', null') . "); \$lock->{$method}(true);",
            '$lock->release();',
        );
    }

    private static function laravel(string $setup, string $store): Contender
    {
        return new Contender(self::LARAVEL . "{$setup} \$store = new {$store};", '$lock = $store->lock($name, 60); $lock->block(30);', '$lock->release();');
    }

    private static function loadBridges(): string
    {
        return 'require_once ' . var_export(dirname(__DIR__, 2) . '/bridge/autoload.php', true) . ';';
    }

    /** @param list<int> $ports */
    private static function phpredis(array $ports, bool $persistent, float $timeout = 0.0): string
    {
        $connect = $persistent ? 'pconnect' : 'connect';

        return implode('', array_map(
            static fn(int $port): string => "(\$redis[] = new Redis())->{$connect}('127.0.0.1', {$port}, {$timeout}, null, 0, {$timeout});",
            $ports,
        ));
    }
}
