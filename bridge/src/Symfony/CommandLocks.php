<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Symfony\Component\Console\Command\LockableTrait as SymfonyTrait;
use Symfony\Component\Console\Event\ConsoleCommandEvent;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Lock\LockFactory;

/**
 * Gives a lock factory to the commands that use LockableTrait, which would otherwise make a store of its own.
 *
 * @internal
 */
final class CommandLocks
{
    /** The private property in which each trait takes a factory. */
    private const PROPERTIES = [SymfonyTrait::class => 'lockFactory', LockableTrait::class => 'slockFactory'];

    private static bool $replacesOldTrait = false;

    public function __construct(
        private readonly LockFactory $factory,
    ) {}

    /** Before Console 7.1, Symfony's trait takes no factory. There, ours is loaded under its name. */
    public static function replaceOldTrait(): void
    {
        if (self::$replacesOldTrait) {
            return;
        }
        self::$replacesOldTrait = true;
        spl_autoload_register(static function (string $class): void {
            // The trait can't be examined without loading it. getRawTokens() came in the same version.
            if ($class === SymfonyTrait::class && !method_exists(ArgvInput::class, 'getRawTokens')) {
                class_alias(LockableTrait::class, SymfonyTrait::class);
            }
        }, prepend: true);
    }

    /**
     * @param \ReflectionClass<object> $class
     * @return list<\ReflectionProperty> One for each use of a LockableTrait, by the class or by its parents.
     */
    public static function factoryProperties(\ReflectionClass $class): array
    {
        $properties = [];
        foreach (array_intersect_key(self::PROPERTIES, array_flip(self::traits($class))) as $name) {
            if (!$class->hasProperty($name)) {
                throw new \LogicException(
                    "The command {$class->name} would lock without SLock, because Symfony's LockableTrait was loaded before the kernel booted. Make it use "
                    . LockableTrait::class
                    . ' instead.',
                );
            }
            $properties[] = $class->getProperty($name);
        }
        $parent = $class->getParentClass();

        return $parent === false ? $properties : [...$properties, ...self::factoryProperties($parent)];
    }

    /** A factory that the command has chosen itself stays. */
    public function configure(object $command): void
    {
        foreach (self::factoryProperties(new \ReflectionClass($command)) as $property) {
            if ($property->getValue($command) === null) {
                $property->setValue($command, $this->factory);
            }
        }
    }

    /** For commands that are not services. */
    public function onCommand(ConsoleCommandEvent $event): void
    {
        $command = $event->getCommand();
        if ($command !== null) {
            $this->configure($command);
        }
    }

    /**
     * @param \ReflectionClass<object> $class
     * @return list<string> The real names of its traits, and of theirs.
     */
    private static function traits(\ReflectionClass $class): array
    {
        $names = [];
        foreach ($class->getTraits() as $trait) {
            $names = [...$names, $trait->name, ...self::traits($trait)];
        }

        return $names;
    }
}
