<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Symfony\Component\DependencyInjection\Compiler\AbstractRecursivePass;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;

/**
 * Gives SLock's stampede protection to the cache adapters, also to those inside a chain.
 *
 * An adapter that has a wrapper keeps it, as for `early_expiration_message_bus`. The system cache comes from a factory, and
 * is left alone: its entries are for one host.
 *
 * @internal
 */
final class ProtectPoolsPass extends AbstractRecursivePass
{
    private ?Definition $protection = null;

    public function process(ContainerBuilder $container): void
    {
        if ($container->hasDefinition(StampedeProtection::class)) {
            $this->protection = $container->getDefinition(StampedeProtection::class);
            parent::process($container);
        }
    }

    protected function processValue(mixed $value, bool $isRoot = false): mixed
    {
        if ($this->protection !== null && $value instanceof Definition && self::needsProtection($value)) {
            $protection = (clone $this->protection)->setAbstract(false)->replaceArgument(0, "{$this->currentId}:{$value->getClass()}");
            $value->addMethodCall('setCallbackWrapper', [$protection]);
        }

        return parent::processValue($value, $isRoot);
    }

    private static function needsProtection(Definition $service): bool
    {
        $class = (string) $service->getClass();

        // The namespace is checked first, so that no other class is loaded.
        return str_starts_with($class, 'Symfony\\Component\\Cache\\Adapter\\')
            && method_exists($class, 'setCallbackWrapper')
            && !$service->hasMethodCall('setCallbackWrapper');
    }
}
