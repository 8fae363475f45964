-- Takes the lock, or a place in its queue. Each call renews that place.
-- Returns 1 if the caller holds the lock, or -N if it must wait N ms after a stall. Otherwise it returns the caller's
-- place, when to poll again, the lease of a holder of ours, and the time.
local key, queue, records = KEYS[1], KEYS[2], KEYS[3]
-- `place` is empty on the first call, and 0 until the server has picked one. Besides an entry's flags, `flags` has q
-- to stay in the queue, and y to yield a lock that the caller has on this node to an earlier waiter.
local value, limit, ttl, place, flags = ARGV[1], ARGV[2] + 0, ARGV[3] + 0, ARGV[4], ARGV[5]
--include clock

local idle = queue and call('EXISTS', key, queue) == 0
-- A lone reader ends here, before most functions are defined.
if idle and limit > 0 and not records then
  local ends = whole(now() + ttl)
  call('ZADD', key, ends, value)
  call('PEXPIREAT', key, ends)
  return 1
end

--include holders

if idle or not queue then
  if records or not queue then
    load()
  end
  if not held then
    put(value, ttl, limit > 0)
    return 1
  end
end

--include queue

load()
if held == PLACEHOLDER then
  return -math.max(lease(), 1)
end

local mine, yielding = find(value), flags:find('y')
local granted = mine and not yielding
if not queue then
  return granted and 1 or redis.error_reply('TRYAGAIN the slot is being moved')
elseif not granted then
  if mine then
    drop(mine)
  end
  if place == '' or place == '0' then
    if place == '0' then
      dequeue(value, place)
    end
    local last = call('ZRANGE', queue, -1, -1, 'WITHSCORES')[2] or 0
    place = whole(math.max(select(2, now()), last + 1))
  else
    dequeue(value, place)
  end
  -- Those far back poll less often, so that a long queue doesn't crowd out the work.
  local ahead = call('ZCOUNT', queue, '-inf', place)
  local poll = flags:find('p') and math.min(math.max(10 * ahead, 100), 1000) or math.min(5 + 5 * ahead, 1000)
  local entry = table.concat({ whole(now() + 2 * poll + 200), limit, ARGV[3], flags, value }, ' ')
  call('ZADD', queue, place, entry)
  call('PEXPIRE', queue, 3000)
  granted = serve(mine, value)
  if granted or not flags:find('q') then
    call('ZREM', queue, entry)
  end
  if not granted then
    return { place + 0, poll, ours() and call('PTTL', key) or -1, (now()) }
  end
end
put(value, ttl, limit > 0)
serve(mine)
return 1
