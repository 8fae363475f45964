-- Releases writers' locks at one stroke if all stand and nobody waits for any. Otherwise it changes nothing, and
-- returns 0, or 3 if the receipt shows that it has run before.
-- KEYS: the locks, their queues, the receipt, and the records if there are any. ARGV: the values.
local count = #ARGV
local receipt, records = KEYS[2 * count + 1], KEYS[2 * count + 2]

for at, value in ipairs(call('MGET', unpack(KEYS, 1, count))) do
  if value ~= ARGV[at] then
    return call('GET', receipt) == ARGV[1] .. count and 3 or 0
  end
end
if call('EXISTS', unpack(KEYS, count + 1, 2 * count)) > 0 then
  return 0
end
call('DEL', unpack(KEYS, 1, count))
if records then
  call('HDEL', records, unpack(KEYS, 1, count))
end
call('SET', receipt, ARGV[1] .. count, 'PX', '3000')
return 1
