<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Messenger\MessageBusInterface;
use Symfony\Component\RateLimiter\RateLimiterFactory;

final class Controller
{
    public function __construct(
        private readonly RateLimiterFactory $limiter,
    ) {}

    public function api(): Response
    {
        return new Response($this->limiter->create('client')->consume()->isAccepted() ? 'accepted' : 'limited');
    }

    /** Calls one method of an editor's lock. Only the first request stores the Key. */
    public function edit(Request $request, LockFactory $locks): Response
    {
        $file = getenv('APP_CACHE') . '/key-' . $request->query->get('editor');
        $key = is_file($file) ? unserialize(file_get_contents($file)) : new Key('page');
        $result = $locks->createLockFromKey($key, 600, false)->{$request->query->get('call')}();
        if (!is_file($file)) {
            file_put_contents($file, serialize($key));
        }

        return new Response(json_encode($result));
    }

    public function publish(LockFactory $locks, MessageBusInterface $bus): Response
    {
        $key = new Key('article');
        if (!$locks->createLockFromKey($key, 600, false)->acquire()) {
            return new Response('pending');
        }
        $bus->dispatch(new Publish($key));

        return new Response('queued');
    }
}
