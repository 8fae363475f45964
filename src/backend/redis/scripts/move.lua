-- Gives a hold another value, to detach or adopt it. Returns 0 without the hold. Otherwise it returns twice the
-- hold's lease in milliseconds, plus 1 for a reader.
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
ttl = ttl > 0 and ttl or math.max(lease(mine), 1)
-- The key must not vanish in between, because a slot that is being moved would refuse to make it again.
put(to, ttl, readers)
if records and not detached(to) then
  call('HDEL', records, evictions_field(mine))
end
if readers and mine ~= to then
  drop(mine)
end
return 2 * ttl + (readers and 1 or 0)
