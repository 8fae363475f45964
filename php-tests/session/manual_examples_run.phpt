--TEST--
The examples in docs/sessions.md count visits and answer 503 to a busy session
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

preg_match_all('/^```php\n(.*?)^```$/ms', file_get_contents(dirname(__DIR__, 2) . '/docs/sessions.md'), $examples);
same(2, count($examples[1]), 'examples');
$fpm = new Fpm(ini: $ini = session_ini());
$load = 'require ' . var_export(dirname(__DIR__, 2) . '/bridge/autoload.php', true) . '; session_id("' . SESSION_ID . '");';
[$visit, $busy] = array_map(fn(string $code) => Scratch::file('example.php', "<?php {$load} {$code}"), $examples[1]);

same(['', '', 'visits|i:2;'], [$fpm->request($visit)->finish(), $fpm->request($visit)->finish(), stored($ini)]);

$holder = new \SLock();
$holder->lock(lock_of());
$request = $fpm->request($busy);
same('', $request->finish());
contains('Status: 503', $request->headers);
done();
--EXPECT--
ok
