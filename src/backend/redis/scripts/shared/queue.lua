-- Who waits for a lock. The queue only orders and wakes waiters, so losing it never admits a second holder.
-- It is a sorted set, scored by arrival, of entries `EXPIRES LIMIT TTL FLAGS VALUE`. A waiter that stops polling is
-- passed over once its entry has expired. Among the flags, b means that it blocks its thread, p that it hears pushes,
-- and e, followed by an epoch, that its DSN lets it in before that epoch opens.
local ENTRY = '^(%d+) (%d+) (%d+) (%S+) (.*)$'

-- Sends a message about a token to its owner. Returns whether the owner is connected, or nil if this user may not ask.
-- The reply of PUBLISH would not tell, because it counts every client that has subscribed to a pattern.
local function notify(holder, message)
  local channel = '__slock__' .. holder:sub(8, 39)
  local listeners = try('PUBSUB', 'NUMSUB', channel)[2]
  if listeners == 0 then
    return false
  end
  local sent = try('PUBLISH', channel, holder:sub(40, TOKEN_LEN) .. (listeners and message or 'w'))
  return listeners and type(sent) == 'number' or nil
end

-- A place of 0 means that the waiter never learnt its place.
local function dequeue(queue, waiter, place)
  local entries = place == '0' and call('ZRANGE', queue, 0, -1) or call('ZRANGEBYSCORE', queue, place, place)
  for _, entry in ipairs(entries) do
    if entry:find(waiter:sub(1, TOKEN_LEN), 1, true) then
      call('ZREM', queue, entry)
    end
  end
end

-- Whether there is room for a waiter, once `leaving` holders have gone. One that has a weight counts the holders'
-- weights, and others their number.
local function admits(lock, limit, waiter, leaving)
  if not lock.readers then
    return not lock.taken or leaving > 0
  end
  local WEIGHT, taken = ' %%w(%d+)$', call('ZCARD', lock.key) - leaving
  if limit == 0 then
    return taken == 0
  elseif taken < limit and waiter:find(WEIGHT) then
    for _, holder in ipairs(call('ZRANGE', lock.key, leaving, -1)) do
      taken = taken + (holder:match(WEIGHT) or 1) - 1
    end
  end
  return taken < limit and ours(lock)
end

-- Serves the head of the queue for as long as the lock admits it, and drops dead waiters on the way. It stops at
-- `caller`, and then returns true.
--
-- A waiter that hears pushes becomes a holder here, which spares it a round trip. That needs `epoch`, as the gate has
-- confirmed it. Without one, the first waiter is only told to ask.
local function serve(lock, queue, epoch, caller)
  while not lock.taken or lock.readers do
    local entry = call('ZRANGE', queue, 0, 0)[1]
    if not entry then
      return
    end
    local expires, limit, ttl, flags, waiter = entry:match(ENTRY)
    if expires - now() > 0 then
      if not admits(lock, limit + 0, waiter, 0) then
        return
      elseif waiter == caller then
        return true
      elseif not flags:find('p') then
        return
      end
      local hands_over = epoch ~= '' and (epoch:sub(-1) ~= '?' or flags:find('e' .. epoch:sub(1, -2), 1, true))
      local heard = notify(waiter, hands_over and 'g' .. whole(now()) or 'w')
      if heard and hands_over then
        grant(lock, waiter, ttl + 0, limit + 0)
      elseif heard ~= false then
        return
      end
    end
    call('ZREM', queue, entry)
  end
end
