-- Gives a hold another value, to detach or adopt it. Returns 0 without the hold, 1 for a writer and 2 for a reader.
local key, records = KEYS[1], KEYS[2]
-- A lease of 0 keeps the one that the hold has.
local from, to, ttl = ARGV[1], ARGV[2], ARGV[3] + 0
--include clock
--include holders

load()
local mine = find(from) or find(to)
if not mine then
  return 0
end
-- The key must not vanish in between, because a slot that is being moved would refuse to make it again.
put(to, ttl > 0 and ttl or math.max(lease(mine), 1), readers)
if records and not detached(to) then
  call('HDEL', records, evictions_field(mine))
end
if readers and mine ~= to then
  drop(mine)
end
return readers and 2 or 1
