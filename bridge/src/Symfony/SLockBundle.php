<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Symfony\Doctrine\MiddlewarePass;
use Symfony\Component\DependencyInjection\Compiler\PassConfig;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Extension\ExtensionInterface;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/** Puts the default lock, named locks, semaphores and the locks of commands on SLock. */
final class SLockBundle extends Bundle
{
    /** The kernel makes its bundles before it loads any command's class. */
    public function __construct()
    {
        CommandLocks::replaceOldTrait();
    }

    public function build(ContainerBuilder $container): void
    {
        $container->addCompilerPass(new ReplaceStoresPass());
        // Before DoctrineBundle's pass, which collects the middleware.
        $container->addCompilerPass(new MiddlewarePass(), priority: 1);
        // By then each pool has its adapter's class.
        $container->addCompilerPass(new ProtectPoolsPass(), PassConfig::TYPE_BEFORE_REMOVING);
    }

    /** Symfony's own method would insist on the key "s_lock". */
    public function getContainerExtension(): ExtensionInterface
    {
        return new SLockExtension();
    }
}
