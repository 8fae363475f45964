-- A part of epoch.lua. Version 0.3.0 has an epoch of its own in the same hash, and neither version may grant a lock that a
-- holder of the other has yet to reclaim.
local OLD_EPOCH, OLD_EARLIEST, OLD_LATEST = '__slock__epoch', '__slock__earliest', '__slock__latest'

local function keep_closed_for_older_clients()
  local old = call('HMGET', key, OLD_EPOCH, OLD_EARLIEST, OLD_LATEST)
  if old[1] and old[1]:sub(-1) == '?' then
    local least = now() + $QUIET
    call('HSET', key, OLD_EARLIEST, whole(math.max(old[2] + 0, least)), OLD_LATEST, whole(math.max(old[3] + 0, least)))
  end
end

-- That version keeps records only where its state says so, and reads that when its epoch changes.
local function begin_for_older_clients()
  if call('HGET', key, '__slock__evicts') ~= '1' then
    call('HSET', key, '__slock__evicts', '1')
    if call('HEXISTS', key, OLD_EPOCH) == 1 then
      call('HSET', key, OLD_EPOCH, caller.new .. '?', OLD_LATEST, whole(now() + $GRACE))
    end
  end
  try('PUBLISH', caller.older_clients, '')
end

-- Each of its clients subscribes to one channel, and once it has reclaimed to another that is named after the epoch.
local function older_clients_have_reclaimed()
  local answered = caller.older_clients .. ':' .. (call('HGET', key, OLD_EPOCH) or ''):match('^%d*')
  local counts = try('PUBSUB', 'NUMSUB', caller.older_clients, answered)
  return counts[2] and counts[4] >= counts[2]
end
