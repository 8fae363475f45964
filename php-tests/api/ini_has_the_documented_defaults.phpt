--TEST--
The settings and their defaults are those in docs/settings.md
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

preg_match_all('/^\| `(slock\.\w+)` \| (?:`(.*?)`|empty) \|/m', file_get_contents(dirname(__DIR__, 2) . '/docs/settings.md'), $rows);
$documented = array_combine($rows[1], $rows[2]);
ksort($documented);
$code = 'echo json_encode(array_map(strval(...), ini_get_all("slock", false)));';
same($documented, json_decode(Process::run([Php::binary(), '-n', '-d', 'extension=' . Php::library(), '-r', $code]), true));
done();
--EXPECT--
ok
