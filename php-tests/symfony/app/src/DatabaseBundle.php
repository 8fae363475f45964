<?php

declare(strict_types=1);

namespace App;

use Doctrine\DBAL\Configuration;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/**
 * Stands in for DoctrineBundle, which Debian lacks. It defines two real DBAL connections under that bundle's names, with the
 * middleware that is tagged for each. APP_DATABASE has their parameters as JSON.
 */
final class DatabaseBundle extends Bundle implements CompilerPassInterface
{
    private const AUTO_COMMIT = ['default' => true, 'manual' => false];

    public function build(ContainerBuilder $container): void
    {
        $container->setParameter('doctrine.connections', self::AUTO_COMMIT);
        foreach (self::AUTO_COMMIT as $name => $autoCommit) {
            $id = "doctrine.dbal.{$name}_connection";
            $container->register("{$id}.configuration", Configuration::class)->addMethodCall('setAutoCommit', [$autoCommit]);
            $container
                ->register($id, Connection::class)
                ->setFactory([DriverManager::class, 'getConnection'])
                ->setArguments(['%env(json:APP_DATABASE)%', new Reference("{$id}.configuration")]);
        }
        $container->addCompilerPass($this);
    }

    public function process(ContainerBuilder $container): void
    {
        foreach ($container->findTaggedServiceIds('doctrine.middleware') as $id => $tags) {
            foreach (array_column($tags, 'connection') as $name) {
                $container->getDefinition("doctrine.dbal.{$name}_connection.configuration")->addMethodCall('setMiddlewares', [[new Reference($id)]]);
            }
        }
    }
}
