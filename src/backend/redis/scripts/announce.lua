-- Shows those who look for a cycle that an owner waits for a lock. Each poll of the wait repeats it.
local waits = KEYS[1]
local wait = ARGV[1]

call('SADD', waits, wait)
return call('PEXPIRE', waits, 3000)
