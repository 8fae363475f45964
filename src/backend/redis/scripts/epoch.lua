-- Reads the server's epoch, and begins a new one if the server may have forgotten locks. A new epoch starts closed:
-- holders reclaim their locks, and nobody is granted one. It opens when its grace period is over.
-- Returns the epoch, which ends in ? while it is closed, the most milliseconds until it opens, the time before
-- which it won't, whether holds need records, and whether it had a grace period.
-- Behind a proxy, another key comes first and chooses the server.
local state = KEYS[#KEYS]
-- `run_id` and `address` tell this server from others, and are empty if unknown. `unseen` is 1 if the server did not
-- have this script, so no client of ours has used it since it started. It has been a master for at least `age` ms.
local new_epoch, run_id, address, unseen = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'
local age, grace, evicts, roll_call = ARGV[5] + 0, ARGV[6] + 0, ARGV[7] == '1', ARGV[8]
-- Whether the caller holds any lock.
local holding = ARGV[9] == '1'
-- The fingerprint of the servers behind a proxy; else empty.
local pool = ARGV[10]
-- Without a `run_id`: this server's signature, and the one that the caller found stored if that is another server's.
local signature, foreign_signature = ARGV[11], ARGV[12]
--include clock

-- Enough for a running holder to notice, even if it can't answer the roll call.
local LEAST_GRACE = math.min(500, grace)

-- A server that takes no writes refuses this, so a replica's copy of the epoch never passes for the master's.
call('PERSIST', state)

-- The fields are marked, because records share the hash.
local FIELDS = { 'epoch', 'run_id', 'address', 'earliest', 'latest', 'evicts', 'grace', 'pool', 'signature' }
for at, name in ipairs(FIELDS) do
  FIELDS[at] = '__slock__' .. name
end
local stored = call('HMGET', state, unpack(FIELDS))
local epoch, known_run_id, known_address, earliest, latest, recording, had_grace, known_pool, known_signature =
  unpack(stored)

local function differs(ours, known)
  return ours ~= '' and known and known ~= '' and ours ~= known
end

local another_server = differs(run_id, known_run_id) or differs(address, known_address)
  or unseen and (not epoch or run_id == '' or known_run_id == '') or pool ~= '' and pool ~= known_pool
  or foreign_signature ~= '' and foreign_signature == known_signature
local begins = another_server or not epoch or evicts and recording ~= '1'
if begins then
  -- Holders may be cut off from another server, and have all the grace period. After a flush they are still connected.
  local least = another_server and math.max(grace - age, epoch and LEAST_GRACE or 0) or LEAST_GRACE
  local most = least
  -- Holds or other clients show that it may be a flush after all, which took the scripts too.
  if not another_server or holding or (try('PUBSUB', 'NUMSUB', roll_call)[2] or 0) > 1 then
    least, most = math.max(least, LEAST_GRACE), grace
  end
  if epoch and not another_server then
    least, most = math.max(least, earliest - now()), math.max(most, latest - now())
  end
  epoch, earliest, latest = new_epoch .. '?', whole(now() + least), whole(now() + most)
  known_run_id, known_address, had_grace = run_id, address, grace > 0 and '1' or '0'
  recording = (evicts or recording == '1') and '1' or '0'
end

local function all_have_reclaimed()
  local counts = try('PUBSUB', 'NUMSUB', roll_call, roll_call .. ':' .. epoch:sub(1, -2))
  return counts.err or counts[4] >= counts[2]
end

if epoch:sub(-1) == '?' and (now() - latest >= 0 or now() - earliest >= 0 and all_have_reclaimed()) then
  epoch = epoch:sub(1, -2)
end

known_run_id, known_address = run_id ~= '' and run_id or known_run_id, address ~= '' and address or known_address
known_pool = pool ~= '' and pool or known_pool
if another_server or (known_signature or '') == '' then
  known_signature = signature
end
local values = { epoch, known_run_id, known_address, earliest, latest, recording, had_grace, known_pool, known_signature }
for at, value in ipairs(values) do
  if value ~= stored[at] then
    call('HSET', state, FIELDS[at], value)
  end
end
if begins then
  try('PUBLISH', roll_call, '')
end
return { epoch, math.max(latest - now(), 0), earliest + 0, recording + 0, had_grace + 0 }
