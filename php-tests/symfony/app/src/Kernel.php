<?php

declare(strict_types=1);

namespace App;

use SLock\Bridge\Symfony\SLockBundle;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\HttpKernel\Kernel as BaseKernel;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

final class Kernel extends BaseKernel
{
    use MicroKernelTrait;

    public function registerBundles(): iterable
    {
        yield new FrameworkBundle();
        if (getenv('APP_DATABASE')) {
            yield new DatabaseBundle();
        }
        if (!getenv('APP_WITHOUT_BUNDLE')) {
            yield new SLockBundle();
        }
    }

    public function getProjectDir(): string
    {
        return dirname(__DIR__);
    }

    public function getCacheDir(): string
    {
        return getenv('APP_CACHE') . '/cache';
    }

    public function getLogDir(): string
    {
        return getenv('APP_CACHE') . '/log';
    }

    protected function configureContainer(ContainerConfigurator $container): void
    {
        $container->import(__DIR__ . '/../config.yaml');
        $container->import(getenv('APP_CONFIG'));
    }

    protected function configureRoutes(RoutingConfigurator $routes): void
    {
        foreach (['api', 'edit', 'publish'] as $action) {
            $routes->add($action, "/{$action}")->controller([Controller::class, $action]);
        }
    }
}
