<?php

declare(strict_types=1);

namespace App;

use Illuminate\Http\Request;
use Illuminate\Routing\Middleware\ThrottleRequests;
use Illuminate\Routing\Router;
use Illuminate\Session\Middleware\StartSession;
use Illuminate\Support\ServiceProvider;

final class Routes extends ServiceProvider
{
    public function boot(Router $router): void
    {
        $router->get('throttled', static fn(): string => 'in')->middleware(ThrottleRequests::class . ':3,1');

        $count = static function (Request $request): int {
            $count = $request->session()->get('count', 0) + 1;
            usleep(20_000);
            $request->session()->put('count', $count);

            return $count;
        };
        $router->get('count', $count)->middleware(StartSession::class)->block(60, 25);
        $router->get('exit', static fn(): string => exit('bye'))->middleware(StartSession::class)->block(60, 25);
    }
}
