-- Who holds `key`: a string for a writer, or a sorted set of readers scored by the ends of their leases.
-- On a server that evicts, `records` is a hash without an expiry, which has a copy of that under the key's name.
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

-- The sorted set lasts as long as its last reader.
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
    call('SET', key, holder, 'PX', whole(ttl))
    held, readers = holder, false
  end
end

local function drop(holder)
  if readers then
    call('ZREM', key, holder)
    fit_expiry()
  else
    call('DEL', key)
    held = false
  end
end

-- The holder with the same token as `wanted`. Only a detached reader is known by its token alone.
local function find(wanted, by_token)
  if readers and not by_token then
    return call('ZSCORE', key, wanted) and wanted
  end
  for _, holder in ipairs(holders()) do
    if holder:sub(1, TOKEN_LEN) == wanted:sub(1, TOKEN_LEN) then
      return holder
    end
  end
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
  elseif not held and records then
    for mode, ends, holder in (call('HGET', records, key) or ''):gmatch('(%a)(%d+) ([^\n]+)') do
      if ends - now() > 0 then
        put(holder, ends - now(), mode == 'r')
      end
    end
  end
end

-- Comes after every change. A record has a line for each holder: w or r, the end of the lease, and the value.
local function save()
  if not records then
    return
  end
  local lines = {}
  for _, holder in ipairs(holders()) do
    if marked(holder) then
      lines[#lines + 1] = (readers and 'r' or 'w') .. whole(now() + lease(holder)) .. ' ' .. holder
    end
  end
  if #lines > 0 then
    try('HSET', records, key, table.concat(lines, '\n'))
  else
    call('HDEL', records, key)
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

-- A limit of 0 stands for a writer.
local function admits(limit)
  return not held or readers and limit > 0 and call('ZCARD', key) < limit and ours()
end
