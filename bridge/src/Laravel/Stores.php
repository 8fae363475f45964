<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\ArrayStore;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Store;

/**
 * Gives a cache store SLock's locks.
 *
 * The result is a copy of the store in a subclass of its class. A wrapper would not do: Laravel tests a store's class and
 * methods to decide how to count, tag and prune, and a tagged cache calls the store directly.
 *
 * @internal
 */
final class Stores
{
    /** Since Laravel 13. */
    private const FLUSHES_LOCKS = 'Illuminate\Contracts\Cache\CanFlushLocks';

    /** @var array<class-string, class-string<Store>> */
    private static array $subclasses = [];

    public static function withLocks(Store $values, Options $options): Store
    {
        if (!self::canExtend(new \ReflectionClass($values))) {
            $values = new SLockStore($values);
        }
        self::$subclasses[$values::class] ??= self::declareSubclass($values::class);
        $store = (new \ReflectionClass(self::$subclasses[$values::class]))->newInstanceWithoutConstructor();
        self::copy($values, $store);
        (new \ReflectionProperty($store, 'slockOptions'))->setValue($store, $options);

        return $store;
    }

    /** Copies all properties into an object of a subclass. */
    public static function copy(object $from, object $to): void
    {
        for ($class = new \ReflectionClass($from); $class !== false; $class = $class->getParentClass()) {
            foreach ($class->getProperties() as $property) {
                if ($property->class === $class->name && !$property->isStatic() && $property->isInitialized($from)) {
                    $property->setValue($to, $property->getValue($from));
                }
            }
        }
        if ($from instanceof ArrayStore && $to instanceof ArrayStore) {
            // Its values are in the object itself, and both must see the same ones.
            \Closure::bind(static fn(): array => $to->storage = &$from->storage, null, ArrayStore::class)();
        }
    }

    /** @param \ReflectionClass<Store> $class */
    private static function canExtend(\ReflectionClass $class): bool
    {
        foreach (['lock', 'restoreLock'] as $name) {
            $method = $class->hasMethod($name) ? $class->getMethod($name) : null;
            if ($method?->isFinal() || $method?->hasReturnType() && !is_a(Lock::class, (string) $method->getReturnType(), true)) {
                return false;
            }
        }

        return !$class->isFinal() && !$class->isAnonymous();
    }

    /**
     * PHP has no other way to extend a class that is known only at run time, such as a package's store.
     *
     * @param class-string $parent
     * @return class-string<Store>
     * @mago-expect lint:no-eval
     */
    private static function declareSubclass(string $parent): string
    {
        $name = 'SLock' . strtr($parent, '\\', '_');
        $interfaces = '\\' . LockProvider::class . (interface_exists(self::FLUSHES_LOCKS) ? ', \\' . self::FLUSHES_LOCKS : '');
        eval('namespace ' . __NAMESPACE__ . "; final class {$name} extends \\{$parent} implements {$interfaces} { use ProvidesLocks; }");

        /** @var class-string<Store> */
        return __NAMESPACE__ . "\\{$name}";
    }
}
