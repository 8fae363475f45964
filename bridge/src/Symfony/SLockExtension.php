<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\KeptLocks;
use Symfony\Component\Config\Definition\Builder\ArrayNodeDefinition;
use Symfony\Component\Config\Definition\Builder\TreeBuilder;
use Symfony\Component\Config\Definition\ConfigurationInterface;
use Symfony\Component\Console\ConsoleEvents;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Exception\InvalidArgumentException;
use Symfony\Component\DependencyInjection\Extension\Extension;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Semaphore\SemaphoreFactory;

/**
 * Reads the configuration under the key "slock", and defines the stores.
 *
 * @internal
 */
final class SLockExtension extends Extension implements ConfigurationInterface
{
    /** The factory of each component, and its store. The keys are the components' keys under "framework". */
    public const COMPONENTS = [
        'lock' => [LockFactory::class, SLockStore::class],
        'semaphore' => [SemaphoreFactory::class, SLockSemaphoreStore::class],
    ];

    /** Marks the store of a named lock or semaphore that has a DSN of its own. */
    public const OWN_DSN = 'slock.own_dsn';

    public function getAlias(): string
    {
        return 'slock';
    }

    /** @param array<array-key, mixed> $config */
    public function getConfiguration(array $config, ContainerBuilder $container): ConfigurationInterface
    {
        return $this;
    }

    public function getConfigTreeBuilder(): TreeBuilder
    {
        $tree = new TreeBuilder('slock');
        /** @var ArrayNodeDefinition $root */
        $root = $tree->getRootNode();
        $keys = $root->children();
        // Without a default, because slock.dsn is per host, and the application's locks may not be.
        $keys->variableNode('dsn')->info('Where to lock, such as redis://HOST, or shm:// for one host. A list is RedLock.')->isRequired();
        $keys->scalarNode('prefix')->info("Put before every name. Symfony's own stores have none.")->defaultValue('');
        $keys->booleanNode('renew')->info('True: a lock lasts while its Key lives. False: it ends after its TTL.')->defaultTrue();
        $keys->booleanNode('until_commit')->info('True: a lock that is released inside a Doctrine transaction lasts until that ends.')->defaultTrue();
        $keys->booleanNode('single_flight')->info('True: one process on all hosts computes a missing cache item, and the others wait.')->defaultFalse();
        foreach (array_keys(self::COMPONENTS) as $component) {
            $named = $keys->arrayNode("{$component}s")->info("Another DSN for some of the names in framework.{$component}.");
            $named->normalizeKeys(false)->useAttributeAsKey('name')->variablePrototype();
        }

        return $tree;
    }

    /** @param array<array-key, mixed> $configs */
    public function load(array $configs, ContainerBuilder $container): void
    {
        /** @var array{dsn: mixed, prefix: ?string, renew: bool|string, until_commit: bool|string, single_flight: bool|string, locks: array<mixed>, semaphores: array<mixed>} $config */
        $config = $this->processConfiguration($this, $configs);
        $named = ['lock' => $config['locks'], 'semaphore' => $config['semaphores']];
        $kept = self::flag($config, 'until_commit') ? new Reference(KeptLocks::class) : null;
        if ($kept !== null) {
            $container->register(KeptLocks::class, KeptLocks::class);
        }
        $container->register(Transactions::class, Transactions::class)->setArguments([$config['dsn'], $config['prefix'], '%kernel.environment%']);
        if (self::flag($config, 'single_flight')) {
            $container->register(StampedeProtection::class, StampedeProtection::class)->setArguments(['', $config['dsn'], $config['prefix']])->setAbstract(true);
        }
        foreach (self::COMPONENTS as $component => [$factory, $store]) {
            if (!class_exists($factory)) {
                continue;
            }
            $arguments = [$config['prefix'], $config['renew'], ...$component === 'lock' ? [null, $kept] : []];
            $define = static fn(string $id, mixed $dsn): Definition => $container->register($id, $store)->setArguments([$dsn, ...$arguments]);
            $define("slock.{$component}_store", $config['dsn']);
            foreach (array_keys($named[$component]) as $name) {
                $define("slock.{$component}_store.{$name}", $named[$component][$name])->addTag(self::OWN_DSN, ['component' => $component, 'name' => $name]);
            }
        }
        if (class_exists(ConsoleEvents::class)) {
            $container
                ->register(DoctorCommand::class, DoctorCommand::class)
                ->setArguments([[$config['dsn'], ...array_values($config['locks']), ...array_values($config['semaphores'])], $config['prefix']])
                ->addTag('console.command', ['command' => DoctorCommand::NAME]);
        }
        if (class_exists(LockFactory::class) && class_exists(ConsoleEvents::class)) {
            // LockableTrait never refreshes its lock, so that lock is renewed whatever the configuration says.
            $store = new Definition(SLockStore::class, [$config['dsn'], $config['prefix'], true, null, $kept]);
            $container
                ->register(CommandLocks::class, CommandLocks::class)
                ->setArguments([new Definition(LockFactory::class, [$store])])
                ->addTag('kernel.event_listener', ['event' => ConsoleEvents::COMMAND, 'method' => 'onCommand']);
        }
    }

    /** @param array<string, mixed> $config */
    private static function flag(array $config, string $key): bool
    {
        return is_bool($config[$key]) ? $config[$key] : throw new InvalidArgumentException("\"slock.{$key}\" must be true or false, not an environment variable.");
    }
}
