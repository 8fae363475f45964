--TEST--
Group Replication with several primaries, NDB, Vitess and TiDB are refused by name
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$proxy = new SqlProxy(new MariaDb());
// Answers SHOW VARIABLES as another server would, with the variables that the query asks for.
$connect = function (array $variables, string $options = '') use ($proxy) {
    static $timeout = 10;
    $variables += ['version' => '8.4.0', 'wait_timeout' => '28800'];
    $rows = array_map(fn($name) => "SELECT '{$name}' Variable_name, '{$variables[$name]}' Value", array_keys($variables));
    $proxy->rewrite('/^SHOW VARIABLES/', 'SELECT * FROM (' . implode(' UNION ', $rows) . ') variables');

    // Objects with the same DSN would share a connection.
    return briefly(new SLock("{$proxy->dsn()}?timeout=" . $timeout++ . $options));
};
$group = ['group_replication_group_name' => '8a94f357-aab4-11df-86ab-c80aa9429562'];
$clusters = [
    ['Group Replication', $group + ['group_replication_single_primary_mode' => 'OFF']],
    ['Percona XtraDB Cluster', ['wsrep_on' => 'ON', 'wsrep_provider' => '/usr/lib64/galera4/libgalera_smm.so']],
    ['NDB Cluster', ['version' => '8.4.0-cluster']],
    ['NDB Cluster', ['version' => '5.7.44-ndb-7.6.28']],
    ['NDB Cluster', ['ndb_connectstring' => 'manager:1186']],
];
foreach ($clusters as $number => [$cluster, $variables]) {
    throws(BackendException::class, fn() => $connect($variables)->lock("name{$number}", INF), $cluster, 'single_node=1');
    same(true, $connect($variables, '&single_node=1')->tryLock("name{$number}"), $cluster);
}
same(true, $connect($group + ['group_replication_single_primary_mode' => 'ON'])->tryLock('one_primary'));
same(true, $connect(['wsrep_on' => 'ON', 'wsrep_provider' => 'none', 'ndb_connectstring' => ''])->tryLock('standalone'));

$greeter = new Child(<<<'PHP'
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    say(stream_socket_get_name($listener, false));
    while (($version = hear()) !== null) {
        $greeting = "\x0a{$version}\0" . pack('Va8xvCvvCx10a13', 1, 'nonce123', 0x8200, 45, 2, 0x8, 21, 'nonce4567890') . "mysql_native_password\0";
        fwrite($client = stream_socket_accept($listener), pack('V', strlen($greeting)) . $greeting);
    }
    PHP);
$greeted = new SLock("mysql://app@{$greeter->read()}?timeout=10");
foreach (['Vitess' => '8.0.30-Vitess', 'TiDB' => '8.0.11-TiDB-v7.5.0'] as $product => $version) {
    $greeter->send($version);
    throws(BackendException::class, fn() => $greeted->lock('a', INF), "it is {$product}", 'Use Redis');
    throws(BackendException::class, fn() => $connect(['version' => $version], '&single_node=1')->lock('a', INF), "it is {$product}");
}
done();
--EXPECT--
ok
