-- The hash `records` has no expiry, and a copy of each hold. Under a lock's name it has `wEND VALUE` for a writer, or
-- `rEND ` for readers, each of whom has `rEND VALUE` in a field of its own. END is the end of the lease.
local TOKEN_LEN = 55

local function marked(value)
  return value:sub(1, 7) == 'slock1:'
end

local function detached(holder)
  return holder:sub(TOKEN_LEN + 2, TOKEN_LEN + 2) == '-'
end

local function reader_field(key, reader)
  return key .. '__slock__' .. reader:sub(1, TOKEN_LEN)
end

-- A capital letter means that the sweep has noted the record.
local function read_record(record)
  local mode, ends, holder = (record or ''):match('^(%a)(%d+) (.*)')
  return mode and mode:lower(), ends and ends + 0, holder
end
