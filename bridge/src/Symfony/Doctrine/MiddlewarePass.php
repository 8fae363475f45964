<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony\Doctrine;

use Doctrine\DBAL\Driver\Middleware\AbstractConnectionMiddleware;
use SLock\Bridge\KeptLocks;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Has DoctrineBundle put the middleware on its connections.
 *
 * DAMADoctrineTestBundle's middleware has a higher priority, and so begins a test's transaction out of this one's sight.
 *
 * @internal
 */
final class MiddlewarePass implements CompilerPassInterface
{
    public function process(ContainerBuilder $container): void
    {
        if (!$container->has(KeptLocks::class) || !$container->hasParameter('doctrine.connections') || !class_exists(AbstractConnectionMiddleware::class)) {
            return;
        }
        $middleware = $container->register('slock.doctrine_middleware', Middleware::class)->setArguments([new Reference(KeptLocks::class)]);
        /** @var array<string, string> $connections */
        $connections = $container->getParameter('doctrine.connections');
        foreach (array_keys($connections) as $name) {
            $calls = $container->getDefinition("doctrine.dbal.{$name}_connection.configuration")->getMethodCalls();
            // Without auto-commit a transaction is always open, and an idle worker would keep its locks for ever.
            if (!in_array(['setAutoCommit', [false]], $calls, true)) {
                $middleware->addTag('doctrine.middleware', ['connection' => $name]);
            }
        }
    }
}
