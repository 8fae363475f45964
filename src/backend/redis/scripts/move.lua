-- Gives a hold another value: to detach or adopt it, or to change its mode.
-- Returns 0 without the hold. Otherwise it returns the milliseconds that the hold has left, and 1 for a writer or 2 for a
-- reader. The milliseconds are negated if it stays as it was, because it can't be a writer's beside other readers.
-- KEYS: the lock, the records, the queue if the mode changes, and perhaps the notes.
--include named
-- `from` and `to` are the values. `ttl` replaces the lease, and `least` lengthens it. `mode` is `writer` or `reader`.
-- `is_grant` means that the caller gains by the move.
local arguments = named(2)
local records, queue, notes = KEYS[2], arguments.mode and KEYS[3], KEYS[arguments.mode and 4 or 3]
--include gate
--include clock
--include lock
--include queue

local lock, to = load(KEYS[1]), arguments.to
local mine = find(lock, arguments.from) or find(lock, to)
if not mine then
  return 0
end
local ttl = arguments.ttl and arguments.ttl + 0 or math.max(lease(lock, mine), (arguments.least or 1) + 0)
local shared = arguments.mode == 'reader' or not arguments.mode and lock.readers
if lock.readers and not shared and call('ZCARD', lock.key) > 1 then
  put(lock, mine, ttl, true)
  return { -ttl, 2 }
end
if not shared ~= not lock.readers then
  drop(lock, mine)
end
-- Otherwise the key must not vanish in between, because a slot that is being moved would refuse to make it again.
if arguments.is_grant then
  grant(lock, to, ttl, shared and 1 or 0)
else
  put(lock, to, ttl, shared)
end
if shared and mine ~= to then
  drop(lock, mine)
end
if queue then
  serve(lock, queue, ARGV[1])
end
return { ttl, shared and 2 or 1 }
