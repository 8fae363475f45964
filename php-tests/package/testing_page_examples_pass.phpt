--TEST--
The examples in docs/testing.md pass under PHPUnit, with and without the extension
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('phpunit');
Skip::unless(Php::binary() === realpath((string) which('php')), 'PHPUnit needs the extensions of the system PHP');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$page = file_get_contents(dirname(__DIR__, 2) . '/docs/testing.md');
preg_match_all('/^```php\n(.*?^final class (\w+).*?)^```$/ms', $page, $examples);
$project = Scratch::dir();
foreach (array_combine($examples[2], $examples[1]) as $class => $code) {
    file_put_contents("{$project}/{$class}.php", "<?php {$code}");
}
preg_match_all('/`(<(?:ini|env) .*?>)`/', $page, $settings);
$setting = implode('', $settings[1]);
file_put_contents("{$project}/phpunit.xml", "<phpunit bootstrap='bootstrap.php' cacheResult='false'><php>{$setting}</php></phpunit>");
file_put_contents("{$project}/bootstrap.php", "<?php require '" . dirname(__DIR__, 2) . "/bridge/autoload.php'; require __DIR__ . '/Checkout.php'; echo (new SLock())->effectiveSettings()['backend'], '://';");

$extensions = ['-d', 'extension=dom', '-d', 'extension=xml', '-d', 'extension=xmlwriter'];
$phpunit = fn(array $php, string $tests) => Process::run([...$php, ...$extensions, which('phpunit'), '-c', "{$project}/phpunit.xml", $tests]);
$output = $phpunit(Php::command(), $project);
contains('OK (4 tests', $output);
contains('memory://', $output);
contains('OK (4 tests', $phpunit([Php::binary(), '-n', '-d', 'extension=mbstring', '-d', 'extension=tokenizer'], $project));
done();
--EXPECT--
ok
