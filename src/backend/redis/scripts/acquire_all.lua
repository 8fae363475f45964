-- Tries each lock once, for a writer. Returns a 1 or 0 for each.
-- KEYS: the locks, then the records if there are any. ARGV: the lease, then a value for each lock.
local ttl, count = ARGV[1], #ARGV - 1
local key, records = nil, KEYS[count + 1]
--include clock
--include holders

local granted = {}
for at = 1, count do
  key = KEYS[at]
  if records then
    load()
  end
  local taken = call('SET', key, ARGV[at + 1], 'NX', 'PX', ttl)
  if taken and records then
    held, readers = ARGV[at + 1], false
    save()
  end
  granted[at] = taken and 1 or 0
end
return granted
