-- Draws a fence of at least `floor` for the caller's hold. Returns 0 without the hold.
local records, last, notes = KEYS[2], KEYS[3], nil
local value, floor = ARGV[2], ARGV[3] + 0
--include gate
--include clock
--include lock

if not find(load(KEYS[1]), value) then
  return 0
end
-- The last fence is kept until this server's clock is well past it.
local fence = math.max((call('GET', last) or 0) + 1, select(2, now()), floor)
call('SET', last, whole(fence), 'PX', whole(fence / 1000 - now() + 10000))
return fence
