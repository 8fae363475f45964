--TEST--
A leader that crashes or stalls is replaced in a later term, and the stalled one steps down
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

ob_start();
require __DIR__ . '/../../examples/leader/run.php';
preg_match_all('/term (\d+)/', ob_get_flush(), $terms);
foreach (array_slice($terms[1], 1) as $index => $term) {
    SLock\Testing\check($term > $terms[1][$index], 'each term is above the last');
}
--EXPECTF--
A stands by, then leads in term %d
B stands by
A is killed.
B leads in term %d
C stands by
B stalls beyond its lease.
C leads in term %d
B wakes up, steps down and stands by
C is killed.
B leads in term %d
