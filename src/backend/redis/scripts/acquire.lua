-- Takes the lock, or a place in its queue. Each call renews that place.
-- Returns 1 if the caller holds the lock. Otherwise it returns 0, the caller's place, when to poll again, the lease of a
-- holder of ours, the time, and 0 if no holder is overdue, 1 if some are, or 2 if only they are in the caller's way.
local key, records, queue, notes = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
-- Besides an entry's flags, `flags` has q to stay in the queue, c if the epoch is closed to the caller, and y to yield a
-- lock that the caller has on this node to an earlier waiter.
local value, ttl, flags = ARGV[2], ARGV[3], ARGV[4]
--include gate
--include clock

-- A try for a free lock ends here, before most functions are defined.
if not (notes or flags:find('c', 1, true)) and call('EXISTS', key, queue) == 0 then
  local ends = string.format('%d', now() + ttl)
  if ARGV[5] ~= 'limit' then
    if call('HSETNX', records, key, 'w' .. ends .. ' ' .. value) == 1 then
      call('SET', key, value, 'PX', ttl)
      return 1
    end
  elseif call('HSETNX', records, key, 'r' .. ends .. ' ') == 1 then
    local token, side = value:sub(1, 55), key .. '__slock__'
    call('HSET', records, side .. token, 'r' .. ends .. ' ' .. value, side .. 'list', 'l' .. ends .. ' ' .. token)
    call('ZADD', key, ends, value)
    call('PEXPIREAT', key, ends)
    return 1
  end
end

--include named
--include lock
--include queue

-- `limit` is a reader's, and comes first. `place` is missing on the first call, and 0 until the server has picked one. `reap` is a time at
-- which holders were overdue, if the caller has watched them since for a whole quiet window.
local arguments = named(5)
local limit, place, lock = (arguments.limit or 0) + 0, arguments.place, load(key)

local function reap(since)
  for _, holder in ipairs(lock.readers and overdue_readers(lock, since) or lock.ends <= since and holders(lock) or {}) do
    if marked(holder) then
      drop(lock, holder)
    end
  end
  lock = load(key)
end

if arguments.reap and lock.overdue then
  reap(math.min(arguments.reap + 0, (now())))
end

local is_closed, mine = flags:find('c'), find(lock, value)
-- What the caller has in a closed epoch is void.
if mine and (is_closed or flags:find('y')) then
  drop(lock, mine)
  mine = false
end
if not mine and (is_closed or lock.taken or call('EXISTS', queue) == 1) then
  if place then
    dequeue(queue, value, place)
  end
  if not place or place == '0' then
    local last = call('ZRANGE', queue, -1, -1, 'WITHSCORES')[2] or 0
    place = whole(math.max(select(2, now()), last + 1))
  end
  -- Those far back poll less often, so that a long queue doesn't crowd out the work.
  local ahead = call('ZCOUNT', queue, '-inf', place)
  local poll = flags:find('p') and math.min(math.max(10 * ahead, 100), 1000) or math.min(5 + 5 * ahead, 1000)
  local entry = table.concat({ whole(now() + 2 * poll + 200), whole(limit), ttl, flags, value }, ' ')
  call('ZADD', queue, place, entry)
  call('PEXPIRE', queue, 3000)
  local granted = not is_closed and serve(lock, queue, ARGV[1], value)
  if granted or not flags:find('q') then
    call('ZREM', queue, entry)
  end
  if not granted then
    local overdue = lock.overdue and (admits(lock, limit, value, lock.overdue) and 2 or 1) or 0
    return { 0, place + 0, poll, ours(lock) and call('PTTL', key) or -1, (now()), overdue }
  end
end
grant(lock, value, ttl + 0, limit)
serve(lock, queue, ARGV[1])
return 1
