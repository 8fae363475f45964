<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\HttpFoundation\Request;

require __DIR__ . '/autoload.php';

$kernel = new Kernel('prod', false);
$request = Request::create("/{$_GET['action']}", 'GET', $_GET);
$response = $kernel->handle($request, catch: false)->send();
$kernel->terminate($request, $response);
