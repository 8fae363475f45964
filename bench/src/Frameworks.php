<?php

declare(strict_types=1);

namespace SLock\Bench;

/** Symfony's and Laravel's locks as contenders, on their own stores and on the bridges. */
final class Frameworks
{
    /** @param bool $ttl False passes `ttl: null`, which leaves the expiry to the store and saves a round trip. */
    public static function symfonyRedis(int $port, bool $persistent = false, string $method = 'acquire', bool $ttl = true): Contender
    {
        return self::symfony(Contenders::phpredis([$port], $persistent), 'Symfony\Component\Lock\Store\RedisStore($redis[0])', $method, $ttl);
    }

    public static function symfonyFlock(string $folder): Contender
    {
        return self::symfony('', 'Symfony\Component\Lock\Store\FlockStore(' . var_export($folder, true) . ')', ttl: false);
    }

    /** @param string $connect Code that puts a PDO in $db. */
    public static function symfonyPostgreSql(string $connect): Contender
    {
        return self::symfony($connect, 'Symfony\Component\Lock\Store\PostgreSqlStore($db)', ttl: false);
    }

    public static function symfonyBridge(string $dsn, bool $ttl = true): Contender
    {
        return self::symfony('', 'SLock\Bridge\Symfony\SLockStore(' . var_export($dsn, true) . ')', ttl: $ttl);
    }

    /** @param ?string $dsn Null for Symfony's own store, on the port. */
    public static function symfonySemaphore(int $weight, int $port, ?string $dsn): Contender
    {
        $store = $dsn === null ? 'Symfony\Component\Semaphore\Store\RedisStore($redis[0])' : 'SLock\Bridge\Symfony\SLockSemaphoreStore(' . var_export($dsn, true) . ')';

        return new Contender(
            ($dsn === null ? Contenders::phpredis([$port], false) : '') . " \$factory = new Symfony\\Component\\Semaphore\\SemaphoreFactory(new {$store});",
            "\$semaphore = \$factory->createSemaphore(\$name, 8, {$weight}); \$semaphore->acquire() || throw new Exception('full');",
            '$semaphore->release();',
            load: self::load('Symfony/Component/Semaphore/autoload.php', $store),
        );
    }

    public static function laravelRedis(int $port, bool $persistent = false): Contender
    {
        return self::laravel(self::laravelRedisStore($port, $persistent));
    }

    /** The store that the driver "slock" makes of Laravel's Redis store. Without a DSN it locks on that port. */
    public static function laravelBridge(?string $dsn, int $port = 0): Contender
    {
        $options = 'new SLock\Bridge\Laravel\Options(' . var_export($dsn, true) . ', null, true)';

        return self::laravel('SLock\Bridge\Laravel\Stores::withLocks(' . self::laravelRedisStore($port, false) . ", {$options})");
    }

    private static function laravelRedisStore(int $port, bool $persistent): string
    {
        $config = var_export(['default' => ['host' => '127.0.0.1', 'port' => $port, 'persistent' => $persistent]], true);

        return "new Illuminate\\Cache\\RedisStore(new Illuminate\\Redis\\RedisManager(null, 'phpredis', {$config}), 'cache')";
    }

    private static function symfony(string $setup, string $store, string $method = 'acquire', bool $ttl = true): Contender
    {
        return new Contender(
            "{$setup} \$factory = new Symfony\\Component\\Lock\\LockFactory(new {$store});",
            '$lock = $factory->createLock($name' . ($ttl ? '' : ', null') . "); \$lock->{$method}(true);",
            '$lock->release();',
            load: self::load('Symfony/Component/Lock/autoload.php', $store),
        );
    }

    private static function laravel(string $store): Contender
    {
        return new Contender("\$store = {$store};", '$lock = $store->lock($name, 60); $lock->block(30);', '$lock->release();', load: self::load('Illuminate/Cache/autoload.php', $store));
    }

    private static function load(string $autoloader, string $store): string
    {
        $bridge = str_starts_with($store, 'SLock') ? 'require_once ' . var_export(dirname(__DIR__, 2) . '/bridge/autoload.php', true) . ';' : '';

        return "require_once '{$autoloader}'; {$bridge}";
    }
}
