-- Keeps holds. Returns for each the milliseconds that it has left, or 0 if it is gone. They are negated if the hold was
-- overdue or has been put back.
-- KEYS: the locks, the records, and perhaps the notes. ARGV: the epoch, then for each lock a value, a lease and one of:
--   at-least    keep a longer lease, so that a renewal that comes late never undoes `extend`. A lease of 0 only asks
--   exactly     replace the lease
--   lapse       let the hold end with its key, because its holder no longer relies on it
--   LIMIT RANK  as at-least, but put the hold back if it is missing. With a rank of 0, only if the lock is free
local count = math.floor(#ARGV / 3)
local records, notes = KEYS[count + 1], KEYS[count + 2]

-- A distant holder that meets a new epoch needs two more round trips to reclaim, so the epoch waits a quiet window more.
local epoch = call('HMGET', records, '__slock__:epoch', '__slock__:left')
if ARGV[1] ~= '' and epoch[1] and epoch[1] ~= ARGV[1] and epoch[1]:sub(-1) == '?' and epoch[2] + 0 < $QUIET then
  call('HSET', records, '__slock__:left', $QUIET)
end

--include gate
--include clock
--include lock

-- A full Redis allows this write, and then lets the script go on writing.
call('PERSIST', records)

-- A reader joins others even past its limit: it is at work already, and only its entry can keep more from coming.
local function rivals(lock, limit)
  return limit > 0 and lock.readers and {} or holders(lock)
end

-- In a closed epoch nobody has been granted the lock, so whoever has it came from a snapshot or from a grant that is
-- void. The exceptions leave notes: a holder that has reclaimed with a higher rank, and a grant at the caller's own risk.
-- A detached hold can't reclaim, so its rank is the time when it was detached.
local function outranks(lock, limit, rank)
  if lock.taken and not ours(lock) or call('HEXISTS', notes, granted_field(lock)) == 1
    or limit ~= NO_LIMIT and call('HEXISTS', notes, granted_field(lock, true)) == 1 then
    return false
  end
  for _, holder in ipairs(rivals(lock, limit)) do
    local detached_at = marked(holder) and holder:match('^%S+ %- (%d+)')
    local theirs = detached_at and detached_at * 1000 or call('HGET', notes, holder:sub(1, TOKEN_LEN))
    if theirs and theirs + 0 > rank then
      return false
    end
  end
  return true
end

local function put_back(lock, value, ttl, limit, rank)
  if rank == 0 and not lock.taken then
    grant(lock, value, ttl, limit)
  elseif rank > 0 and notes and outranks(lock, limit, rank) then
    for _, holder in ipairs(rivals(lock, limit)) do
      drop(lock, holder)
    end
    put(lock, value, ttl, limit > 0)
  else
    return 0
  end
  return -ttl
end

local function renew(lock, holder, ttl, how)
  local left = lease(lock, holder)
  if how == 'lapse' then
    call('HDEL', records, lock.readers and reader_field(lock.key, holder) or lock.key)
  elseif ttl > 0 then
    ttl = how == 'exactly' and ttl or math.max(ttl, left)
    put(lock, holder, ttl, lock.readers)
    return left > 0 and ttl or -ttl
  end
  return math.max(left, 1)
end

local left = {}
for at = 1, count do
  local lock, value, ttl, how = load(KEYS[at]), ARGV[3 * at - 1], ARGV[3 * at] + 0, ARGV[3 * at + 1]
  local mine, limit, rank = find(lock, value), how:match('^(%d+) (%d+)$')
  if mine then
    -- For a hold that could have been put back, a negative answer means only that.
    left[at] = renew(lock, mine, ttl, how)
    left[at] = rank and math.abs(left[at]) or left[at]
  else
    left[at] = rank and put_back(lock, value, ttl, limit + 0, rank + 0) or 0
  end
  if rank and rank ~= '0' and left[at] ~= 0 then
    note(value:sub(1, TOKEN_LEN), rank)
  end
end
return left
