-- Every change to one lock on one Redis. Each operation may be repeated with the same token.
--
-- KEYS[1] alone says who holds: a string for a writer, or a sorted set of readers scored by the end of their leases.
-- The side keys only order and wake waiters, so losing them never admits a second holder:
--   side            the queue: tokens, scored by arrival
--   side w TOKEN    what that waiter asks for; it expires unless the waiter polls
--   side b TOKEN    the list on which that waiter blocks
--   side f          the last fence
local key, op, side, value = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local call, try = redis.call, redis.pcall

-- The shortcuts for a lock that nobody else wants come early, because even defining functions takes time.
local left_already = op == 'unshare' and try('ZREM', key, value) == 1
local queued
if op == 'release' and try('GET', key) == value then
  left_already, queued = call('DEL', key), try('EXISTS', side)
elseif left_already then
  queued = try('EXISTS', side)
end
if left_already and queued ~= 1 and (op == 'release' or try('EXISTS', key) ~= 1) then
  return 1
end

-- Empty for one Redis; on a RedLock node, the key of its memory.
local memory = ARGV[4]
local alone = memory == ''

local function whole(number)
  return string.format('%d', number)
end

local micros
local function now()
  if not micros then
    local time = try('TIME')
    if time[1] then
      micros = time[1] * 1e6 + time[2]
    else -- where TIME is refused, an expiry tells the time
      call('SET', side .. 't', 1)
      call('PEXPIREAT', side .. 't', '9000000000000')
      micros = (9e12 - call('PTTL', side .. 't')) * 1000
      call('DEL', side .. 't')
    end
  end
  return math.floor(micros / 1000), micros
end

-- A RedLock node's age, the longest lease that it may know of, for how long that is on record, and the first requests
-- that it saw.
local function remember(request, ttl)
  local born, longest, good_until, first = (call('GET', memory) or whole(now()) .. ' 0 0 '):match('^(%d+) (%d+) (%d+) (.*)')
  local early = #first < 32 * #request
  if early or now() + ttl > good_until + 0 or ttl > longest + 0 then
    first = early and first .. request or first
    longest = whole(now() > good_until + 0 and ttl or math.max(ttl, longest))
    good_until = whole(math.max(good_until, now() + ttl + 1000))
    call('SET', memory, table.concat({ born, longest, good_until, first }, ' '), 'PX', whole(good_until - now() + 60000))
  end
  return table.concat({ whole(math.max(now() - born, 0)), longest, whole(good_until - now()), first }, ' ')
end

-- The answer to an acquire: the vote, the caller's place, when it should poll, the holder's lease, and the memory.
local function ballot(vote)
  return alone and vote or vote .. ' ' .. remember(ARGV[10], ARGV[6] + 0)
end

if op == 'acquire' and ARGV[8] == '0' and try('EXISTS', key, side) == 0 then
  if ARGV[5] == '0' then
    call('SET', key, value, 'PX', ARGV[6])
  else
    call('ZADD', key, whole(now() + ARGV[6]), value)
    call('PEXPIRE', key, ARGV[6])
  end
  return alone and 1 or ballot('1 0 0 -1')
end

local MARK, TOKEN_LEN = 'slock1:', 55
local GRACE, LINGER = 150, 10000 -- milliseconds
local token = value:sub(1, TOKEN_LEN)

local function marked(text)
  return text:sub(1, #MARK) == MARK
end

-- Holders

local held, readers

local function holders(last)
  return readers and call('ZRANGE', key, 0, last or -1) or type(held) == 'string' and { held } or {}
end

local function fit_expiry()
  local last = call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]
  if not last or call('PEXPIREAT', key, whole(last)) == 0 or call('EXISTS', key) == 0 then
    held, readers = false, false
  end
end

local function put(holder, ttl, shared)
  if shared then
    call('ZADD', key, whole(now() + ttl), holder)
    held, readers = true, true
    fit_expiry()
  else
    call('SET', key, holder, 'PX', ttl)
    held = holder
  end
end

local function drop(holder)
  if readers then
    call('ZREM', key, holder)
    fit_expiry()
  elseif call('DEL', key) then
    held = false
  end
end

local function lease(holder)
  return readers and call('ZSCORE', key, holder) - now() or call('PTTL', key)
end

local function find(wanted)
  if readers and call('ZSCORE', key, wanted) then
    return wanted
  end
  for _, holder in ipairs(holders()) do
    if holder:sub(1, TOKEN_LEN) == wanted:sub(1, TOKEN_LEN) then
      return holder
    end
  end
end

local function look_at(lock)
  local kind = call('TYPE', lock).ok
  key, readers, held = lock, kind == 'zset', kind == 'string' and call('GET', lock) or kind ~= 'none'
  if readers then
    for _, reader in ipairs(call('ZRANGEBYSCORE', key, '-inf', whole(now()))) do
      if marked(reader) then
        drop(reader)
      end
    end
  end
end

-- Whether a sorted set is a lock of ours, rather than Symfony's or somebody's data.
local function ours()
  for _, holder in ipairs(holders(15)) do
    if marked(holder) then
      return true
    end
  end
  return false
end

-- A limit of 0 stands for a writer.
local function admits(limit)
  return not held or readers and limit > 0 and call('ZCARD', key) < limit and ours()
end

-- Waiters

local function ring(waiter, message, ttl)
  local bell = side .. 'b' .. waiter
  call('DEL', bell)
  call('RPUSH', bell, message)
  call('PEXPIRE', bell, ttl or 1000)
end

local function dequeue(waiter)
  call('DEL', side .. 'w' .. waiter)
  return call('ZREM', side, waiter) == 1
end

-- Serves the head of the queue while the lock admits it. One Redis hands the lock over, so that the releaser can't
-- take it back first; a RedLock node only wakes the waiter, who must then win a vote. True if the caller was served.
local function serve(hand_over, caller)
  local served = false
  while not held or readers do
    local waiter = call('ZRANGE', side, 0, 0)[1]
    if not waiter then
      break
    end
    local record = call('GET', side .. 'w' .. waiter)
    if record then
      local limit, ttl, round, silence, holder = record:match('^(%d+) (%d+) (%d+) (%d+) %d (.*)$')
      if not admits(limit + 0) then
        break
      elseif waiter == caller then
        served = true
      elseif hand_over then
        local since_poll = silence - call('PTTL', side .. 'w' .. waiter)
        ring(waiter, 'granted ' .. round .. ' ' .. since_poll .. ' ' .. whole(now()), ttl)
      else
        if waiter ~= token then
          ring(waiter, 'free')
        end
        break
      end
      put(holder, ttl, limit ~= '0')
    end
    dequeue(waiter)
  end
  return served
end

-- Takes back grants that nobody has collected: their waiters are dead or stopped.
local function reap()
  for _, holder in ipairs(holders()) do
    local bell = side .. 'b' .. holder:sub(1, TOKEN_LEN)
    local granted = marked(holder) and (call('LINDEX', bell, 0) or ''):match('^granted .* (%d+)$')
    if granted and now() - granted > GRACE then
      call('DEL', bell)
      drop(holder)
    end
  end
end

-- Operations

-- A late renewal never shortens what `extend` set.
local function prolong(wanted, ttl, exactly)
  local mine = find(wanted)
  if mine and (exactly or lease(mine) < ttl + 0) then
    call('PEXPIRE', key, ttl) -- first, because a full Redis lets only such a script go on to write
    if readers then
      put(mine, ttl, true)
    end
  end
  return mine and 1 or 0
end

if op == 'renew' or op == 'extend' then -- renew takes many keys, and their values from ARGV[7] on
  local reply = { 0 }
  for at, lock in ipairs(KEYS) do
    look_at(lock)
    reply[at + 1] = prolong(ARGV[6 + at] or value, ARGV[5], op == 'extend')
    reply[1] = reply[1] + reply[at + 1]
  end
  if not alone then -- also without the key: this node may yet vote beside one that has lost it
    remember(ARGV[6], ARGV[5] + 0)
  end
  return reply
end

if not left_already then
  look_at(key)
elseif op == 'unshare' and not pcall(look_at, key) then -- a slot that is being moved refuses a key that is gone
  return 1
end

if op == 'acquire' or op == 'yield' then
  -- `place` is 0 until the server has picked one. `stay` is empty for a single try, else the blocking flag.
  local limit, ttl, place, round, stay = ARGV[5] + 0, ARGV[6], ARGV[7], ARGV[8], ARGV[9]
  local mine = (not readers or call('ZSCORE', key, value) or round ~= '0' and not call('ZSCORE', side, token)) and find(value)
  local taken, poll = false, 0
  if mine and not alone and mine:match('^%S+ %S+ (%d+)') + 0 > value:match('^%S+ %S+ (%d+)') + 0 then
    return 0 -- a straggler from an earlier round must not touch a later round's vote
  end
  if mine then
    drop(mine)
  end
  if op == 'acquire' and (mine or admits(limit) and call('EXISTS', side) == 0) then
    put(value, ttl, limit > 0)
    taken = true
  else
    if place == '0' then
      local last = call('ZRANGE', side, -1, -1, 'WITHSCORES')[2] or 0
      place = whole(math.max(select(2, now()), last + 1))
    end
    call('ZADD', side, place, token)
    call('PEXPIRE', side, 3000)
    -- Those far back poll less often, so that a long queue doesn't crowd out the work.
    poll = math.min(math.max(10 * call('ZRANK', side, token), 100), 1000)
    local silence = 2 * poll + 200
    local record = table.concat({ ARGV[5], ttl, round, silence, stay == '1' and 1 or 0, value }, ' ')
    call('SET', side .. 'w' .. token, record, 'PX', silence)
    if alone and (stay == '' or round ~= '0') then
      reap()
    end
    taken = serve(alone, op == 'acquire' and token)
    if not taken and stay == '' then
      dequeue(token)
    end
  end
  if taken and stay ~= '' and (round ~= '0' or mine) then
    ring(token, 'done')
  end
  return ballot(table.concat({ taken and 1 or 0, place, poll, whole(not taken and ours() and call('PTTL', key) or -1) }, ' '))
end

if op == 'release' or op == 'unshare' or op == 'leave' then
  local mine = left_already and readers and value or not left_already and find(value)
  if mine then
    drop(mine)
  end
  -- A slot that is being moved refuses side keys. The hold has ended all the same, and waiters poll.
  pcall(function()
    -- On one Redis, a holder has left the queue.
    if not (alone and left_already) and dequeue(token) or op == 'leave' then
      ring(token, 'done')
    end
    serve(alone)
  end)
  return (mine or left_already) and (queued == 1 and 2 or 1) or 0 -- 2 if others were waiting
end

if op == 'view' or op == 'holders' then
  local holds, waits = {}, {}
  for _, holder in ipairs(holders()) do
    if marked(holder) then
      holds[#holds + 1] = { holder, lease(holder) }
    end
  end
  local shared = readers and not call('ZSCORE', key, '__write__')
  if held and #holds == 0 then
    holds[1] = { '', call('PTTL', key) }
  end
  local queue = op == 'view' and call('ZRANGE', side, 0, -1, 'WITHSCORES') or {}
  for at = 1, #queue, 2 do
    local record = call('GET', side .. 'w' .. queue[at])
    if record then
      waits[#waits + 1] = { record, whole(queue[at + 1]), select(2, now()) - queue[at + 1] }
    end
  end
  return { shared and 1 or 0, holds, waits }
end

if op == 'force' then
  local forced = 0
  for _, holder in ipairs(holders()) do
    if marked(holder) then
      call('DEL', side .. 'b' .. holder:sub(1, TOKEN_LEN))
      drop(holder)
      forced = 1
    end
  end
  serve(alone)
  return forced
end

-- The rest act on the caller's hold, and answer 0 without one.

if op == 'move' then -- to the value in ARGV[5], with the same lease; answers 2 for a reader
  local mine = find(value) or find(ARGV[5])
  if not mine then
    return 0
  end
  -- The key must not vanish in between: a slot that is being moved would refuse to make it again.
  put(ARGV[5], math.max(lease(mine), 1), readers)
  if readers and mine ~= ARGV[5] then
    drop(mine)
  end
  return readers and 2 or 1
end

local mine = find(value)
if not mine then
  return 0
end

if op == 'fence' then -- the key lasts until this server's clock has passed the fence
  local fence = math.max((call('GET', side .. 'f') or 0) + 1, select(2, now()), ARGV[5] + 0)
  call('SET', side .. 'f', whole(fence), 'PX', whole(fence / 1000 - now() + LINGER))
  return fence
end

local left = lease(mine)
return left < 0 and 9e12 or math.max(left, 1)
