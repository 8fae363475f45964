-- Ends a hold, or a wait and whatever it was granted. Returns 0 if the caller held nothing, else 1, or 2 if others
-- were waiting.
local key, queue, receipt, records = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
-- `place` is there if the caller may be in the queue. `stalled` says that the server was slow to answer the caller,
-- so the lock may have expired under a holder that is about to take it back.
local value, lease_is_long, place, stalled = ARGV[1], ARGV[2] == '1', ARGV[3], ARGV[4]

-- Most releases end here, before any function is defined. The receipt answers a release that is sent again because its
-- reply was lost.
local released = not stalled and try('GET', key) == value
if released then
  if not queue then
    return call('DEL', key)
  end
  call('RENAME', key, receipt)
  if lease_is_long then
    call('PEXPIRE', receipt, '3000')
  end
  if records then
    call('HDEL', records, key)
  end
  if call('EXISTS', queue) == 0 then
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
    drop(value)
    if stalled and not held then
      put(PLACEHOLDER, 500)
    elseif receipt then
      call('SET', receipt, value, 'PX', '3000')
    end
  end
end
if place and queue then
  dequeue(value, place)
end
serve(released and not stalled)
if released then
  save()
  return held and not readers and 2 or 1
end
return receipt and call('GET', receipt) == value and 1 or 0
