--TEST--
The manual's way to JSON works for a hold without a lease, and for a name that is not UTF-8
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
preg_match('/^```php\n([^`]*json_encode[^`]*)^```$/m', file_get_contents(dirname(__DIR__, 2) . '/docs/monitoring.md'), $example);
$lock = new \SLock();
$lock->lock("job\xff");
same(false, json_encode($lock->locks()));

$holderOf = static fn(array $found): array => [$found['mutex'], $found['holders'][0]['pid'], $found['holders'][0]['remaining']];
$run = static fn(string $code): array => json_decode((new Child($code))->finish(), true, flags: JSON_THROW_ON_ERROR);
same(["job\u{fffd}", getmypid(), 'inf'], $holderOf($run($example[1])[0]));
same(["job\u{fffd}", getmypid(), 'inf'], $holderOf($run(str_replace('locks()', 'inspect("job\xff")', $example[1]))));
done();
--EXPECT--
ok
