-- One lock. Its key is a string for a writer, or a sorted set of readers scored by the ends of their leases.
-- A hold lasts as long as its record, so it outlives a key that expired or was evicted. Once its lease is over it is
-- overdue, and only a newcomer that has watched it ends it.
--include record

local function holders(lock, last)
  return lock.readers and call('ZRANGE', lock.key, 0, last or -1) or { lock.writer }
end

-- The milliseconds that a holder has left. They are zero or less if it is overdue.
local function lease(lock, holder)
  if lock.readers then
    return call('ZSCORE', lock.key, holder) - now()
  end
  -- A writer's key can outlast the end in its record, and the hold stands until both have passed.
  local left = lock.ends and lock.ends - now() or 0
  return (left > 0 or lock.overdue) and left or math.max(call('PTTL', lock.key), 1)
end

-- The sorted set lasts as long as its last reader. With only overdue ones it stays a moment, for those who watch them.
-- If there are few, a record `lEND TOKENS` lists them, so that they can be found without a search.
local function fit_expiry(lock)
  local latest, list, tokens = call('ZRANGE', lock.key, -9, -1, 'WITHSCORES'), reader_field(lock.key, 'list'), ''
  local last = latest[#latest]
  lock.taken, lock.readers = last and true, last and true
  if not last then
    return call('HDEL', records, lock.key, list)
  end
  for at = 1, #latest < 18 and #latest or 0, 2 do
    tokens = tokens .. (marked(latest[at]) and latest[at]:sub(1, TOKEN_LEN) or '')
  end
  call('PEXPIREAT', lock.key, whole(last - now() > 0 and last or now() + 1000))
  call('HSET', records, lock.key, 'r' .. whole(last) .. ' ', list, 'l' .. whole(last) .. ' ' .. tokens)
end

local function put(lock, holder, ttl, shared)
  local ends = now() + ttl
  if shared then
    call('ZADD', lock.key, whole(ends), holder)
    call('HSET', records, reader_field(lock.key, holder), 'r' .. whole(ends) .. ' ' .. holder)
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
    call('HDEL', records, reader_field(lock.key, holder))
    call('ZREM', lock.key, holder)
    fit_expiry(lock)
  else
    call('DEL', lock.key)
    call('HDEL', records, lock.key)
    lock.taken, lock.writer, lock.ends = nil, nil, nil
  end
end

local function reader_fields(key, last)
  local _, listed_last, tokens = read_record(call('HGET', records, reader_field(key, 'list')))
  local fields, start = {}, reader_field(key, 'slock1:')
  if listed_last == last and tokens ~= '' then
    for at = 1, #tokens, TOKEN_LEN do
      fields[#fields + 1] = reader_field(key, tokens:sub(at))
    end
    return fields
  end
  for _, field in ipairs(call('HKEYS', records)) do
    fields[#fields + 1] = field:sub(1, #start) == start and field or nil
  end
  return fields
end

local function restore_readers(lock, last)
  for _, field in ipairs(reader_fields(lock.key, last)) do
    local _, ends, reader = read_record(call('HGET', records, field))
    if reader then
      call('ZADD', lock.key, whole(ends), reader)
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
    restore_readers(lock, ends)
  elseif mode == 'w' and ends > now() then
    put(lock, recorded, ends - now())
  elseif mode == 'w' and detached(recorded) then
    call('HDEL', records, key)
  elseif mode == 'w' then
    lock.taken, lock.writer, lock.ends = true, recorded, ends
    lock.overdue = 1
  end
  for _, reader in ipairs(lock.readers and overdue_readers(lock, now()) or {}) do
    if marked(reader) and (detached(reader) or call('HEXISTS', records, reader_field(lock.key, reader)) == 0) then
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
