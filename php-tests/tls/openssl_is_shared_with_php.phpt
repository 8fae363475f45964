--TEST--
SLock and PHP see none of each other's OpenSSL errors, and children forked during renewals can use both
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'openssl');
Skip::unless(extension_loaded('openssl'), 'needs the openssl extension');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$tls = new Certificates();
$redis = new RedisServer(tls: $tls);
$dsn = redis_dsn("rediss://localhost:{$redis->tlsPort}?ca={$tls->ca}&timeout=20");
$errors = static function (): array {
    $errors = [];
    while (($error = openssl_error_string()) !== false) {
        $errors[] = $error;
    }

    return $errors;
};

same(false, openssl_pkey_get_private('no key'));
$ownErrors = $errors();
same(false, openssl_pkey_get_private('no key'));
works(new_lock(dsn: $dsn));
same($ownErrors, $errors());
refused(new_lock(dsn: "rediss://localhost:{$redis->tlsPort}?timeout=20"), 'option ca');
same(false, openssl_pkey_get_private('no key'));
same($ownErrors, $errors());

// The background thread renews these all the time, also while the process exits.
$child = new Process([...Php::command(), '-r', <<<'PHP'
    $lock = new SLock($argv[1], ttl: 0.1);
    array_map($lock->lock(...), range(1, 20));
    for ($number = 0; $number < 30; $number++) {
        if (($pid = pcntl_fork()) === 0) {
            $own = new SLock($argv[1]);
            exit(strlen(openssl_random_pseudo_bytes(8)) === 8 && $own->tryLock("child {$number}") ? 0 : 1);
        }
        pcntl_waitpid($pid, $status);
        $status === 0 || exit(2);
    }
    PHP, $dsn], log: Scratch::file('log'));
same(0, $child->wait());
done();
--EXPECT--
ok
