-- Reads the server's epoch, and begins a new one if the server may have forgotten locks. A new epoch starts closed:
-- holders reclaim their locks, and nobody is granted one. Calls to this script move it towards its opening.
-- Returns the epoch, which ends in ? while it is closed, its age in milliseconds, and the counters `behind` and `forced`.
-- Behind a proxy, another key comes first and chooses the server.
local key = KEYS[#KEYS]
--include named
--include clock

-- new            the id for an epoch that this call begins
-- is_greeting    the caller has only just connected, so what it says of the server is up to date
-- run_id         what tells this server from others, if known; so do `promoted`, `signature` and `pool`
-- foreign        the signature that the caller found stored, if that is another server's
-- master_for     the server has been the master at the caller's address for this long at least
-- seen_open      the caller's connection has seen an earlier epoch open
-- extra_grace    what the caller's DSN adds to the grace period
-- roll           the start of the channels to which holders subscribe, each with the id of the epoch that has its holds
-- behind         the caller has more holds to renew or reclaim than one request can take
-- holding        an epoch in which the caller has holds; in any other it is behind
-- forced         the caller has forced a holder that could not be told
-- older_clients  the channel on which version 0.3.0 hears of a new epoch
local caller = named(1)

-- A server that takes no writes refuses this, so time counts only while holders could renew.
call('PERSIST', key)

-- The fields are marked, because records share the hash.
local NAMES = { 'epoch', 'run_id', 'promoted', 'signature', 'pool', 'flushed', 'began', 'not_before', 'left', 'ticked',
  'behind', 'forced' }
local stored, state = {}, {}
for _, name in ipairs(NAMES) do
  stored[name] = call('HGET', key, '__slock__:' .. name) or ''
  state[name] = stored[name]
end

local function is_another_server()
  if caller.run_id and state.run_id ~= '' then
    return caller.run_id ~= state.run_id or caller.promoted and caller.promoted ~= state.promoted
  end
  return caller.foreign == state.signature or caller.pool and caller.pool ~= state.pool
end

-- A connection can outlive a failover and the way back.
if not caller.is_greeting and caller.run_id and state.run_id ~= ''
  and (caller.run_id ~= state.run_id or (caller.promoted or '') ~= state.promoted) then
  return redis.error_reply('NEWSERVER the server has changed its role')
end

--include upgrade

local function begin()
  state.flushed = state.epoch == '' and 1 or ''
  state.epoch, state.run_id, state.promoted, state.signature = caller.new .. '?', '', '', ''
  state.began, state.ticked, state.not_before, state.left = now(), now(), now() + $GRACE, $MOVING_TIME
  begin_for_older_clients()
end

-- Whether a holder on the roll has yet to reclaim; nil if this user may not ask.
local function has_straggler()
  local channels = try('PUBSUB', 'CHANNELS', caller.roll:gsub('.', '\\%0') .. '*')
  local current = caller.roll .. state.epoch:sub(1, -2)
  if not channels.err then
    return #channels > 1 or #channels == 1 and channels[1] ~= current
  end
end

local function all_holders_have_reclaimed()
  return has_straggler() == false and older_clients_have_reclaimed()
end

-- The epoch opens once the server has been the master for a grace period, and has been seen to take writes for the time
-- `left`. Holders on the roll are waited for until the epoch is a grace period old, and those that are behind for as long
-- as they say so.
local function advance()
  local master_for = caller.seen_open and state.flushed ~= '' and 3600000 or caller.master_for + 0
  -- A long gap between two calls may be a stall or a step of the clock, so it counts for little.
  local served = math.max(math.min(now() - state.ticked, $LONGEST_STEP), 0)
  state.left = math.min(state.left - served, math.max($GRACE - master_for, $QUIET))
  -- A holder that still hasn't reclaimed after a minute is not going to.
  local has_yet_to_reclaim = caller.holding and caller.holding .. '?' ~= state.epoch and now() - state.began < 60000
  state.left = math.max(state.left, (caller.behind or has_yet_to_reclaim) and $QUIET or 0)
  -- A holder leaves the roll when it replaces a silent connection, and needs a moment to come back on the new one.
  if state.left < $QUIET / 2 and now() < state.began + $GRACE - $QUIET and has_straggler() then
    state.left = $QUIET / 2
  end
  state.not_before = math.min(state.not_before + 0, now() + $GRACE - master_for)
  state.began, state.ticked = math.min(state.began + 0, (now())), now()
  keep_closed_for_older_clients()
  local time = now() - caller.extra_grace
  if state.left == 0 and time >= state.not_before and (time >= state.began + $GRACE or all_holders_have_reclaimed()) then
    state.epoch = state.epoch:sub(1, -2)
  end
end

if state.epoch == '' or is_another_server() then
  begin()
end
if state.epoch:sub(-1) == '?' then
  advance()
end
if state.signature == '' or caller.foreign == state.signature then
  state.signature = caller.signature or ''
end
if caller.run_id then
  state.run_id, state.promoted = caller.run_id, caller.promoted or ''
end
state.pool = caller.pool or state.pool
for _, name in ipairs({ 'behind', 'forced' }) do
  state[name] = (tonumber(state[name]) or 0) + (caller[name] and 1 or 0)
end
for _, name in ipairs(NAMES) do
  local value = type(state[name]) == 'number' and whole(state[name]) or state[name]
  if value ~= stored[name] then
    call('HSET', key, '__slock__:' .. name, value)
  end
end
return { state.epoch, math.max(now() - state.began, 0), state.behind, state.forced }
