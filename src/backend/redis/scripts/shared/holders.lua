-- Who holds `key`: a string for a writer, or a sorted set of readers scored by the ends of their leases.
-- On a server that evicts, `records` is a hash without an expiry that has a copy of that. Under the key's name it has
-- `wEND VALUE` for a writer, or `rEND ` for readers, each of whom has `rEND VALUE` in a field of its own.
local TOKEN_LEN = 55
local PLACEHOLDER = 'slock1:stalled'

-- `held` is false for a free lock, a writer's value, or true for any other key.
local held, readers

local function marked(value)
  return value:sub(1, 7) == 'slock1:'
end

local function holders(last)
  return readers and call('ZRANGE', key, 0, last or -1) or type(held) == 'string' and { held } or {}
end

local function lease(holder)
  return readers and call('ZSCORE', key, holder) - now() or call('PTTL', key)
end

local function reader_field(reader)
  return key .. '__slock__' .. reader:sub(1, TOKEN_LEN)
end

local function record_field(holder, shared)
  return shared and reader_field(holder) or key
end

local function detached(holder)
  return holder:sub(TOKEN_LEN + 2, TOKEN_LEN + 2) == '-'
end

-- Changes whenever the server evicts anything; nil if INFO is refused. A detached hold has a field with this text. While
-- that is unchanged, its key can only have been deleted on purpose, as version 0.1.0 does without knowing of records.
local function evictions()
  local server, stats = try('INFO', 'server'), try('INFO', 'stats')
  return type(stats) == 'string' and server:match('run_id:(%x+)') .. stats:match('evicted_keys:(%d+)') or nil
end

local function evictions_field(holder)
  return key .. '__slock__evictions' .. holder:sub(1, TOKEN_LEN)
end

-- The sorted set lasts as long as its last reader.
local function fit_expiry()
  local last = call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]
  if not last or call('PEXPIREAT', key, whole(last)) == 0 or call('EXISTS', key) == 0 then
    held, readers = false, false
  end
  if records and held then
    call('HSET', records, key, 'r' .. whole(last) .. ' ')
  elseif records then
    call('HDEL', records, key)
  end
end

local function put(holder, ttl, shared)
  if shared then
    call('ZADD', key, whole(now() + ttl), holder)
    held, readers = true, true
    fit_expiry()
  else
    call('SET', key, holder, 'PX', whole(ttl))
    held, readers = holder, false
  end
  if records then
    call('HSET', records, record_field(holder, shared), (shared and 'r' or 'w') .. whole(now() + ttl) .. ' ' .. holder)
    local evicted = detached(holder) and evictions()
    if evicted then
      call('HSET', records, evictions_field(holder), 'e' .. whole(now() + ttl) .. ' ' .. evicted)
    end
  end
end

-- A hold has no record if the records were evicted before it, or if its holder didn't know that the server evicts.
local function lacks_record(holder)
  return records and (call('HGET', records, record_field(holder, readers)) or ''):sub(-#holder) ~= holder
end

local function drop(holder)
  if records then
    call('HDEL', records, record_field(holder, readers), evictions_field(holder))
  end
  if readers then
    call('ZREM', key, holder)
    fit_expiry()
  else
    call('DEL', key)
    held = false
  end
end

-- `wanted` is a holder's whole value, or the token alone of a detached hold.
local function find(wanted)
  if #wanted > TOKEN_LEN then
    return (held == wanted or readers and call('ZSCORE', key, wanted)) and wanted
  end
  for _, holder in ipairs(holders()) do
    if holder:sub(1, TOKEN_LEN) == wanted then
      return holder
    end
  end
end

-- Puts back what a record stands for, unless its lease is over. Returns whether it stands for readers who have fields
-- of their own.
local function restore(record)
  local mode, ends, holder = record:match('^(%a)(%d+) (.*)')
  if (mode == 'w' or mode == 'r') and ends - now() > 0 and holder ~= '' then
    local noted = detached(holder) and call('HGET', records, evictions_field(holder))
    if noted and noted:match(' (.*)') == evictions() then
      call('HDEL', records, record_field(holder, mode == 'r'), evictions_field(holder))
    else
      put(holder, ends - now(), mode == 'r')
    end
  end
  return holder == '' and ends - now() > 0
end

-- Reads the lock, puts it back if it was evicted, and drops readers whose leases are over.
local function load()
  local value = try('GET', key)
  held, readers = type(value) == 'table' or value, type(value) == 'table' and call('TYPE', key).ok == 'zset'
  if readers then
    for _, reader in ipairs(call('ZRANGEBYSCORE', key, '-inf', whole(now()))) do
      if marked(reader) then
        drop(reader)
      end
    end
  elseif not held and records and restore(call('HGET', records, key) or '') then
    local fields, start = call('HGETALL', records), reader_field('')
    for at = 1, #fields, 2 do
      if fields[at]:sub(1, #start) == start then
        restore(fields[at + 1])
      end
    end
  end
end

-- Whether the key is a lock of ours, rather than another library's or somebody's data.
local function ours()
  for _, holder in ipairs(holders(15)) do
    if marked(holder) then
      return true
    end
  end
  return false
end

-- A limit of 0 stands for a writer. A waiter that has a weight counts the holders' weights, and others their number.
local function admits(limit, waiter)
  if not (readers and limit > 0) then
    return not held
  end
  local WEIGHT, taken = ' %%w(%d+)$', call('ZCARD', key)
  if taken < limit and waiter:find(WEIGHT) then
    for _, holder in ipairs(holders()) do
      taken = taken + (holder:match(WEIGHT) or 1) - 1
    end
  end
  return taken < limit and ours()
end
