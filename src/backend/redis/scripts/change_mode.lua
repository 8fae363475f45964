-- Swaps a hold for one with another value and mode, and the same lease. Returns 0 without the hold, and otherwise the
-- milliseconds that it has left: negated if it stays as it was, because it can't be a writer's beside other readers.
-- A cluster refuses a request for an `absent` key and others while their slot is being moved. It is never written.
local key, queue, absent, records = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
-- Either way the hold is renewed, to at least `ttl`.
local from, to, to_reader, ttl = ARGV[1], ARGV[2], ARGV[3] ~= '0', ARGV[4] + 0
--include clock
--include holders
--include queue

load()
local mine = find(from) or find(to)
if not mine then
  return 0
end
local left = math.max(lease(mine), ttl, 1)
if mine == to then
  put(to, left, readers)
elseif to_reader then
  -- The key vanishes for a moment, and a slot that is being moved would refuse to make it again.
  if not absent then
    return redis.error_reply('TRYAGAIN the slot is being moved')
  end
  drop(from)
  put(to, left, true)
  serve(true)
elseif call('ZCARD', key) > 1 then
  put(from, left, true)
  return -left
else
  put(to, left, false)
  if records then
    call('HDEL', records, reader_field(from))
  end
end
return left
