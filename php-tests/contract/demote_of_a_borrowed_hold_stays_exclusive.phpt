--TEST--
Code that runs after exit may change the mode of a hold that it borrows, but never weakens it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('promotion'), Backend::name() . ' cannot promote');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$request = new Child(<<<'PHP'
    register_shutdown_function(function () {
        $lock = new_lock();
        $lock->lock('written');
        $lock->lockShared('read');
        say((int) ($lock->demote('written') && $lock->promote('read') && $lock->demote('read')));
        hear();
    });
    (function () {
        $lock = new_lock();
        $lock->lock('written');
        $lock->lockShared('read');
        exit();
    })();
    PHP);
$request->expect('1');
same(['exclusive', 'exclusive'], array_column(new_lock()->locks(), 'mode'));
same('', $request->finish());
freed('written', 'read');
done();
--EXPECT--
ok
