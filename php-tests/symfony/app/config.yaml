framework:
    secret: test
    http_method_override: false
    router: { utf8: true }
    lock:
        default: flock
        invoice: [flock, flock]
        report: flock
    rate_limiter:
        api: { policy: fixed_window, limit: 20, interval: 1 hour }
    cache:
        pools:
            cache.plain: { adapter: cache.adapter.filesystem }
            cache.tagged: { adapter: cache.adapter.filesystem, tags: true }
            cache.chained: { adapters: [cache.adapter.array, cache.adapter.filesystem] }
    messenger:
        transports:
            async: '%env(MESSENGER_DSN)%'
        routing:
            App\Publish: async

parameters:
    env(MESSENGER_DSN): 'sync://'

services:
    _defaults: { autowire: true, autoconfigure: true }
    logger: { class: Psr\Log\NullLogger }
    services:
        class: Symfony\Component\DependencyInjection\ServiceLocator
        public: true
        tags: [container.service_locator]
        arguments:
            -   locks: '@?lock.factory'
                db: '@?doctrine.dbal.default_connection'
                manual: '@?doctrine.dbal.manual_connection'
                transactions: '@?SLock\Bridge\Symfony\Transactions'
                plain: '@cache.plain'
                tagged: '@cache.tagged'
                chained: '@cache.chained'
    App\Controller: { arguments: ['@limiter.api'], tags: [controller.service_arguments] }
    App\HoldCommand: { tags: [{ name: console.command, command: 'app:hold' }] }
    App\ImportCommand: { tags: [{ name: console.command, command: 'app:import' }] }
    App\NightlyCommand: { tags: [{ name: console.command, command: 'app:nightly' }] }
    App\PublishHandler: { tags: [messenger.message_handler] }
