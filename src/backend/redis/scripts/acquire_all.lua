-- Tries each lock once, for a writer. Returns a 1 or 0 for each.
-- KEYS: the locks, the records, and perhaps the notes. ARGV: the epoch, the lease, then a value for each lock.
local ttl, count = ARGV[2], #ARGV - 2
local records, notes = KEYS[count + 1], KEYS[count + 2]
--include gate
--include clock
--include lock

-- A lock that has a record counts as busy, even if that is overdue. acquire.lua takes a closer look.
local granted, record = {}, 'w' .. whole(now() + ttl) .. ' '
for at = 1, count do
  local key, value = KEYS[at], ARGV[at + 2]
  granted[at] = call('HSETNX', records, key, record .. value)
  if granted[at] == 1 and not call('SET', key, value, 'NX', 'PX', ttl) then
    granted[at] = 0
    call('HDEL', records, key)
  elseif granted[at] == 1 and notes then
    note(granted_field({ key = key }), 1)
  end
end
return granted
