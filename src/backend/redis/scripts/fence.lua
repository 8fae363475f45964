-- Draws a fence of at least `floor` for the caller's hold. Returns 0 without the hold.
local key, last, records = KEYS[1], KEYS[2], KEYS[3]
local value, floor = ARGV[1], ARGV[2] + 0
--include clock
--include holders

if not last then
  return redis.error_reply('TRYAGAIN the slot is being moved')
end
load()
if not find(value) then
  return 0
end
-- The last fence is kept until this server's clock is well past it.
local fence = math.max((call('GET', last) or 0) + 1, select(2, now()), floor)
call('SET', last, whole(fence), 'PX', whole(fence / 1000 - now() + 10000))
return fence
