<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Exception\InvalidArgumentException;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Gives SLock's stores to the factories that FrameworkBundle has defined, and to the commands.
 *
 * @internal
 */
final class ReplaceStoresPass implements CompilerPassInterface
{
    public function process(ContainerBuilder $container): void
    {
        self::checkNames($container);
        foreach (SLockExtension::COMPONENTS as $component => [$factory]) {
            if ($container->has("slock.{$component}_store")) {
                self::replaceStores($container, $component);
                self::defineDefaultFactory($container, $component, $factory);
            }
        }
        if ($container->has(CommandLocks::class)) {
            self::configureCommands($container);
        }
    }

    private static function checkNames(ContainerBuilder $container): void
    {
        /** @var array<string, array{array{component: string, name: string}}> $stores */
        $stores = $container->findTaggedServiceIds(SLockExtension::OWN_DSN);
        foreach ($stores as [['component' => $component, 'name' => $name]]) {
            if (!$container->has("{$component}.{$name}.factory")) {
                throw new InvalidArgumentException("\"slock.{$component}s\" names \"{$name}\", which is not in \"framework.{$component}\". Add it there, or remove it.");
            }
        }
    }

    private static function replaceStores(ContainerBuilder $container, string $component): void
    {
        foreach ($container->getDefinitions() as $id => $definition) {
            $found = [];
            $isFactory = $definition instanceof ChildDefinition && $definition->getParent() === "{$component}.factory.abstract";
            if (!$isFactory || preg_match("/^{$component}\\.(.+)\\.factory$/", $id, $found) !== 1) {
                continue;
            }
            $name = $found[1];
            $store = $container->has("slock.{$component}_store.{$name}") ? "slock.{$component}_store.{$name}" : "slock.{$component}_store";
            $definition->replaceArgument(0, new Reference($store));
            // Symfony 5 also offers the stores themselves as services.
            foreach (preg_grep('/^\.?' . preg_quote("{$component}.{$name}.store", '/') . '(\.|$)/', $container->getServiceIds()) ?: [] as $old) {
                $container->setAlias($old, $store);
            }
        }
    }

    /** FrameworkBundle has no semaphores before 6.1, and no default where only names are configured. */
    private static function defineDefaultFactory(ContainerBuilder $container, string $component, string $class): void
    {
        if (!$container->has("{$component}.factory")) {
            $container->register("{$component}.factory", $class)->setArguments([new Reference("slock.{$component}_store")]);
        }
        if (!$container->has($class)) {
            $container->setAlias($class, "{$component}.factory");
        }
    }

    /** A command that has a configurator already is left to CommandLocks::onCommand(). */
    private static function configureCommands(ContainerBuilder $container): void
    {
        foreach (array_keys($container->findTaggedServiceIds('console.command')) as $id) {
            $definition = $container->getDefinition($id);
            $class = $container->getReflectionClass($definition->getClass(), false);
            if ($class !== null && $definition->getConfigurator() === null && CommandLocks::factoryProperties($class) !== []) {
                $definition->setConfigurator([new Reference(CommandLocks::class), 'configure']);
            }
        }
    }
}
