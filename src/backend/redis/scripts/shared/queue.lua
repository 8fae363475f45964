-- Who waits for `key`. The queue only orders and wakes waiters, so losing it never admits a second holder.
-- It is a sorted set, scored by arrival, of entries `EXPIRES LIMIT TTL FLAGS VALUE`. A waiter that stops polling is
-- passed over once its entry has expired. The flags are b if it blocks its thread, and p if it hears pushes.
local ENTRY = '^(%d+) (%d+) (%d+) (%S+) (.*)$'

-- Sends a message about a token to its owner. Returns how many heard it, or nil if this user may not publish.
local function notify(holder, message)
  local heard = try('PUBLISH', '__slock__' .. holder:sub(8, 39), holder:sub(40, TOKEN_LEN) .. message)
  return type(heard) == 'number' and heard or nil
end

-- A place of 0 means that the waiter never learnt its place.
local function dequeue(waiter, place)
  local entries = place == '0' and call('ZRANGE', queue, 0, -1) or call('ZRANGEBYSCORE', queue, place, place)
  for _, entry in ipairs(entries) do
    if entry:find(waiter:sub(1, TOKEN_LEN), 1, true) then
      call('ZREM', queue, entry)
    end
  end
end

-- Whether the records have every holder. They may not if they were evicted along with the epoch, until a new one opens.
-- A cluster never evicts them, and behind twemproxy a server's id stands for the epoch.
local function records_are_whole()
  if not (records and records:find('__slock__state', 1, true)) then
    return true
  end
  local epoch, shard = unpack(call('HMGET', records, '__slock__epoch', '__slock__shard'))
  return shard or epoch and epoch:sub(-1) ~= '?'
end

-- Serves the head of the queue for as long as the lock admits it, and drops dead waiters on the way. It stops at
-- `caller`, and then returns true.
--
-- With `hand_over`, waiters become holders here, so that the releaser can't take the lock back first. Without it,
-- the first is only told to ask: a lock that is free without a release may have expired while the server stalled.
local function serve(hand_over, caller)
  while queue and (not held or readers) do
    local entry = call('ZRANGE', queue, 0, 0)[1]
    if not entry then
      return
    end
    local expires, limit, ttl, flags, waiter = entry:match(ENTRY)
    if expires - now() > 0 then
      if not admits(limit + 0, waiter) then
        return
      elseif waiter == caller then
        return true
      end
      hand_over = hand_over and records_are_whole()
      local heard = flags:find('p') and notify(waiter, hand_over and 'g' .. whole(now()) or 'w')
      if heard ~= 0 then
        if not hand_over then
          return
        end
        -- A waiter that can't be told gets only the time until its next poll, which starts its whole lease.
        put(waiter, heard and ttl + 0 or math.min(expires - now(), ttl), limit ~= '0')
      end
    end
    call('ZREM', queue, entry)
  end
end
