--TEST--
A detached hold outlives its process, and is adopted once
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$request = new Peer();
$request->lock('job');
$fence = $request->fence('job');
$token = $request->detach('job', 30);
same(false, $request->holds('job'));
same(false, $request->release('job'));
same('', $request->finish());
held('job');

$job = new_lock();
same(true, $job->adopt('job', $token));
same(false, (new Peer())->adopt('job', $token));
same(true, $job->holds('job'));
same($fence, $job->fence('job'));
held('job');
same(true, $job->release('job'));
free('job');
same(false, $job->adopt('job', $token));
done();
--EXPECT--
ok
