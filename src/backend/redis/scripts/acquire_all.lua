-- Tries each lock once, for a writer. Returns a 1 or 0 for each.
-- KEYS: the locks, then the records if there are any. ARGV: the lease, then a value for each lock.
local ttl, count = ARGV[1], #ARGV - 1
local records = KEYS[count + 1]
--include clock

-- A lock that has a record counts as busy, even if that is out of date. acquire.lua takes a closer look.
local granted, record = {}, records and 'w' .. whole(now() + ttl) .. ' '
for at = 1, count do
  local key, value = KEYS[at], ARGV[at + 1]
  granted[at] = records and call('HSETNX', records, key, record .. value) or 1
  if granted[at] == 1 and not call('SET', key, value, 'NX', 'PX', ttl) then
    granted[at] = 0
    if records then
      call('HDEL', records, key)
    end
  end
end
return granted
