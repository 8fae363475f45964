--TEST--
A transaction in a session's handler that can't be rolled back leaves nothing for the worker's next request
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessExtension('pdo_sqlite', 'session');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$fpm, $file] = [new Fpm(workers: 1), Scratch::file('tried')];
// Without a shutdown function, the session is written after the destructors.
$pid = $fpm->run(<<<'PHP'
    class Broken extends PDO {
        public function rollBack(): bool { return !touch($_GET['file']); }
    }
    $write = function () {
        try {
            (new SLock('memory://'))->transaction('a', new Broken('sqlite::memory:'), fn() => throw new DomainException());
        } catch (DomainException) {
            return true;
        }
    };
    session_set_save_handler(new class($write) extends SessionHandler {
        public function __construct(private $write) {}
        public function open($path, $name): bool { return true; }
        public function close(): bool { return true; }
        public function read($id): string { return ''; }
        public function write($id, $data): bool { return ($this->write)(); }
    }, false);
    session_start(['gc_probability' => 0]);
    $_SESSION['n'] = 1;
    echo getmypid();
    PHP, ['file' => $file])->finish();
check(ctype_digit($pid), $pid);
foreach ([1, 2] as $_) {
    same($pid, $fpm->run('$filler = array_map(fn($n) => str_repeat("x", $n % 200), range(1, 20000)); echo getmypid();')->finish());
}
check(is_file($file), 'the rollback was tried');
done();
--EXPECT--
ok
