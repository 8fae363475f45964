<?php

// Stands for a payment provider that honours idempotency keys. It prints its address, and logs each charge to a file.

declare(strict_types=1);

namespace SLock\Examples\Payment;

$server = stream_socket_server('tcp://127.0.0.1:0') ?: throw new \RuntimeException('There is no free port.');
echo 'tcp://', (string) stream_socket_get_name($server, false), "\n";

$charges = [];
while ($client = stream_socket_accept($server, -1)) {
    [$order, $key] = explode(' ', trim((string) fgets($client)));
    if (!isset($charges[$key])) {
        $charges[$key] = 'ch_' . count($charges);
        file_put_contents($argv[1], "{$order}\n", FILE_APPEND);
    }
    @fwrite($client, "{$charges[$key]}\n");
    fclose($client);
}
