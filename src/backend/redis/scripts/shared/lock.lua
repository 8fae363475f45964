-- One lock. Its key is a string for a writer, or a sorted set of readers scored by the ends of their leases.
--
-- The hash `records` has no expiry, and keeps a copy of that. Under the key's name it has `wEND VALUE` for a writer, or
-- `rEND ` for readers, each of whom has `rEND VALUE` in a field of its own. A hold lasts as long as its record, so it
-- outlives a key that expired or was evicted. Once END has passed it is overdue, and only `reap` ends it.
local TOKEN_LEN = 55

local function marked(value)
  return value:sub(1, 7) == 'slock1:'
end

local function detached(holder)
  return holder:sub(TOKEN_LEN + 2, TOKEN_LEN + 2) == '-'
end

local function reader_field(lock, reader)
  return lock.key .. '__slock__' .. reader:sub(1, TOKEN_LEN)
end

-- A capital letter means that the sweep has noted the record.
local function read_record(record)
  local mode, ends, holder = (record or ''):match('^(%a)(%d+) (.*)')
  return mode and mode:lower(), ends and ends + 0, holder
end

local function holders(lock, last)
  return lock.readers and call('ZRANGE', lock.key, 0, last or -1) or { lock.writer }
end

-- The milliseconds that a holder has left. They are zero or less if it is overdue.
local function lease(lock, holder)
  if lock.readers then
    return call('ZSCORE', lock.key, holder) - now()
  end
  return lock.ends and lock.ends - now() or math.max(call('PTTL', lock.key), 1)
end

-- The sorted set lasts as long as its last reader. With only overdue ones it stays a moment, for those who watch them.
local function fit_expiry(lock)
  local last = call('ZRANGE', lock.key, -1, -1, 'WITHSCORES')[2]
  lock.taken, lock.readers = last and true, last and true
  if last then
    call('PEXPIREAT', lock.key, whole(last - now() > 0 and last or now() + 1000))
    call('HSET', records, lock.key, 'r' .. whole(last) .. ' ')
  else
    call('HDEL', records, lock.key)
  end
end

local function put(lock, holder, ttl, shared)
  local ends = now() + ttl
  if shared then
    call('ZADD', lock.key, whole(ends), holder)
    call('HSET', records, reader_field(lock, holder), 'r' .. whole(ends) .. ' ' .. holder)
    lock.writer, lock.ends = nil, nil
    fit_expiry(lock)
  else
    call('SET', lock.key, holder, 'PX', whole(ttl))
    call('HSET', records, lock.key, 'w' .. whole(ends) .. ' ' .. holder)
    lock.taken, lock.readers, lock.writer, lock.ends = true, nil, holder, ends
  end
end

local function drop(lock, holder)
  if lock.readers then
    call('HDEL', records, reader_field(lock, holder))
    call('ZREM', lock.key, holder)
    fit_expiry(lock)
  else
    call('DEL', lock.key)
    call('HDEL', records, lock.key)
    lock.taken, lock.writer, lock.ends = nil, nil, nil
  end
end

local function restore_readers(lock)
  local start = reader_field(lock, '')
  for _, field in ipairs(call('HKEYS', records)) do
    if field:sub(1, #start) == start then
      local mode, ends, reader = read_record(call('HGET', records, field))
      if mode == 'r' then
        call('ZADD', lock.key, whole(ends), reader)
      end
    end
  end
  fit_expiry(lock)
end

local function overdue_readers(lock, since)
  return lock.readers and call('ZRANGEBYSCORE', lock.key, '-inf', whole(since)) or {}
end

-- Reads a lock. `taken` says whether anything has it, `writer` is the value of a string, `ends` the end of its record,
-- and `readers` is true for a sorted set. Holds that nobody renews end here by the clock: detached ones, and those
-- without a record.
local function load(key)
  local lock, value = { key = key }, try('GET', key)
  local mode, ends, recorded = read_record(call('HGET', records, key))
  if type(value) == 'table' then
    lock.taken, lock.readers = true, call('TYPE', key).ok == 'zset'
  elseif value then
    lock.taken, lock.writer, lock.ends = true, value, value == recorded and ends
  elseif mode == 'r' then
    restore_readers(lock)
  elseif mode == 'w' and ends > now() then
    put(lock, recorded, ends - now())
  elseif mode == 'w' and detached(recorded) then
    call('HDEL', records, key)
  elseif mode == 'w' then
    lock.taken, lock.writer, lock.ends = true, recorded, ends
    lock.overdue = 1
  end
  for _, reader in ipairs(lock.readers and overdue_readers(lock, now()) or {}) do
    if marked(reader) and (detached(reader) or call('HEXISTS', records, reader_field(lock, reader)) == 0) then
      drop(lock, reader)
    elseif marked(reader) then
      lock.overdue = (lock.overdue or 0) + 1
    end
  end
  return lock
end

-- `wanted` is a holder's whole value, or the token alone of a detached hold.
local function find(lock, wanted)
  if #wanted > TOKEN_LEN then
    return (lock.writer == wanted or lock.readers and call('ZSCORE', lock.key, wanted)) and wanted
  end
  for _, holder in ipairs(holders(lock)) do
    if holder:sub(1, TOKEN_LEN) == wanted then
      return holder
    end
  end
end

-- Whether the key is a lock of ours, rather than another library's or somebody's data.
local function ours(lock)
  for _, holder in ipairs(holders(lock, 15)) do
    if marked(holder) then
      return true
    end
  end
  return false
end

-- `notes` is there only in a young epoch. It tells a holder that reclaims late that someone else has had its lock.
local function note(field, value)
  if notes then
    call('HSET', notes, field, value)
    call('PEXPIRE', notes, 15000)
  end
end

local function granted_field(lock, is_plain_reader)
  return (is_plain_reader and 'read ' or 'taken ') .. lock.key
end

-- A limit is 0 for a writer, and this for a reader that has none.
local NO_LIMIT = 4294967295

local function grant(lock, holder, ttl, limit)
  put(lock, holder, ttl, limit > 0)
  note(granted_field(lock, limit == NO_LIMIT), 1)
end
