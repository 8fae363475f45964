-- Ends holds, or a wait and whatever it was granted. It needs no second request, so nobody has to wait for its reply.
-- Returns 1 if the caller held all, and 2 if only the receipt shows that all have been released. Otherwise it returns a
-- 1 or 0 for each.
-- KEYS: the locks, the records, the locks' queues, the receipt, and perhaps the notes. ARGV: the epoch, the kind, the
-- caller's place in the queue or nothing, and a value for each lock. The kind is one of:
--   short  holds whose lease is short enough to serve as their receipt's expiry
--   long   any other holds
--   void   an attempt that didn't win, and leaves no receipt
local kind, place, count = ARGV[2], ARGV[3], #ARGV - 3
local records, receipt, notes = KEYS[count + 1], KEYS[2 * count + 2], KEYS[2 * count + 3]

-- Most releases end here, before any function is defined. The receipt answers a release that is sent again because its
-- reply was lost.
local found = count == 1 and kind ~= 'void' and place == '' and try('GET', KEYS[1])
local is_released = found == ARGV[4]
if is_released then
  call('RENAME', KEYS[1], receipt)
  call('HDEL', records, KEYS[1])
  if kind == 'long' then
    call('PEXPIRE', receipt, 3000)
  end
elseif type(found) == 'table' then
  -- So does that of a lone reader.
  local readers, side = try('ZRANGE', KEYS[1], 0, 1), KEYS[1] .. '__slock__'
  is_released = readers[1] == ARGV[4] and not readers[2]
  if is_released then
    call('DEL', KEYS[1])
    call('HDEL', records, KEYS[1], side .. ARGV[4]:sub(1, 55), side .. 'list')
    call('SET', receipt, ARGV[4], 'PX', 3000)
  end
end
if is_released and call('EXISTS', KEYS[3]) == 0 then
  return 1
end

local unpack = unpack or table.unpack
local receipt_text = count > 1 and ARGV[4] .. count or ARGV[4]

local function all_are_lone_writers()
  for at, value in ipairs(call('MGET', unpack(KEYS, 1, count))) do
    if value ~= ARGV[at + 3] then
      return false
    end
  end
  return call('EXISTS', unpack(KEYS, count + 2, 2 * count + 1)) == 0
end

if count > 1 and all_are_lone_writers() then
  call('DEL', unpack(KEYS, 1, count))
  call('HDEL', records, unpack(KEYS, 1, count))
  call('SET', receipt, receipt_text, 'PX', 3000)
  return 1
end

--include clock
--include lock
--include queue

-- A release runs in any epoch, but hands a lock over only in the one that its caller knows.
local epoch = ARGV[1] ~= '' and call('HGET', records, '__slock__:epoch') == ARGV[1] and ARGV[1] or ''
if is_released then
  serve({ key = KEYS[1] }, KEYS[3], epoch)
  return 1
end

-- A full Redis allows this write, and then lets the script go on writing.
call('PERSIST', records)
local released, all = {}, true
for at = 1, count do
  local lock, queue, value = load(KEYS[at]), KEYS[count + 1 + at], ARGV[at + 3]
  local mine = find(lock, value)
  if mine then
    drop(lock, mine)
  elseif select(3, read_record(call('HGET', records, lock.key))) == value then
    -- Another library has taken the key, and the record must not bring the hold back after that.
    call('HDEL', records, lock.key)
  end
  if place ~= '' then
    dequeue(queue, value, place)
  end
  serve(lock, queue, epoch)
  released[at], all = mine and 1 or 0, all and mine
end
if all and kind ~= 'void' then
  call('SET', receipt, receipt_text, 'PX', 3000)
end
return all and 1 or call('GET', receipt) == receipt_text and 2 or released
