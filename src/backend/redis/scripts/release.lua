-- Ends a hold, or a wait and whatever it was granted. Returns 0 if the caller held nothing, 1 if it did, 2 if others
-- were waiting too, and 3 if only the receipt shows that it has been released.
local key, queue, receipt, records = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
-- `kind` is one of:
--   short    a hold whose lease is short enough to serve as its receipt's expiry; the default
--   long     any other hold
--   unsure   a detached hold, ended by a caller that knows of no records. Their key counts only if this lock has one
--   void     an attempt that didn't win, and leaves no receipt
--   stalled  the same, but the lock may have expired under a holder that is about to take it back
-- `place` is there if the caller may be in the queue.
local value, kind, place = ARGV[1], ARGV[2] or 'short', ARGV[3]
local stalled, was_hold = kind == 'stalled', kind == 'short' or kind == 'long' or kind == 'unsure'
if kind == 'unsure' and records and call('HEXISTS', records, key) == 0 then
  records = nil
end

-- Most releases end here, before any function is defined. The receipt answers a release that is sent again because its
-- reply was lost.
local found = was_hold and try('GET', key)
local released = found == value
if released then
  if not queue then
    return call('DEL', key)
  end
  call('RENAME', key, receipt)
  if kind == 'long' then
    call('PEXPIRE', receipt, '3000')
  end
  if records then
    call('HDEL', records, key)
  end
  if call('EXISTS', queue) == 0 then
    return 1
  end
elseif type(found) == 'table' and queue and not records then
  -- So does that of a lone reader. Its lease is valid, because the key expires with it.
  local readers = try('ZRANGE', key, 0, 1)
  if readers[1] == value and not readers[2] and call('EXISTS', queue) == 0 then
    -- A full Redis allows the SET only in a script that has written already.
    call('DEL', key)
    call('SET', receipt, value, 'PX', '3000')
    return 1
  end
end

--include clock
--include holders
--include queue

if not released then
  load()
  released = find(value)
  if released then
    -- An attempt that left no record may have taken the place of a hold that was evicted, which now gets it back.
    local evicted = not was_hold and lacks_record(released) and call('HGET', records, key)
    drop(released)
    if evicted then
      call('HSET', records, key, evicted)
      load()
    end
    if stalled and not held then
      put(PLACEHOLDER, 500)
    elseif was_hold and receipt then
      call('SET', receipt, value, 'PX', '3000')
    end
  elseif was_hold and records then
    -- If such an attempt has the place of this hold just now, the record must not bring the hold back later.
    call('HDEL', records, reader_field(value))
    if (call('HGET', records, key) or ''):find(value, 1, true) then
      call('HDEL', records, key)
    end
  end
end
if place and queue then
  dequeue(value, place)
end
serve(released and not stalled)
if released then
  return held and not readers and 2 or 1
end
return receipt and call('GET', receipt) == value and 3 or 0
