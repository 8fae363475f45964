-- One step of SCAN on the server that has KEYS[1], for proxies that pass only commands with a key.
return call('SCAN', (unpack or table.unpack)(ARGV))
