-- Tells which server behind a proxy has KEYS[1], and whether it may have forgotten locks.
-- Returns the server's id, how often the pool's layout has changed under it, the epoch that it keeps if it keeps one,
-- and its eviction policy if that was asked for. A server gets a new id whenever it may have forgotten anything.
local state = KEYS[2]
-- `depth` is 0 to read only, 1 to look for a restart too, and 2 to read the policy as well. `unseen` is 1 if the server
-- did not have this script. `layout` is a digest of the pool's layout, or empty.
local new_id, depth, unseen, layout = ARGV[1], ARGV[2] + 0, ARGV[3] == '1', ARGV[4]

local function info(section, field)
  local text = try('INFO', section)
  return type(text) == 'string' and text:match(field .. ':([%w-]+)') or ''
end

local id, known_run_id, known_layout, changes, epoch = unpack(call('HMGET', state,
  '__slock__shard', '__slock__shard_run_id', '__slock__layout', '__slock__layout_changes', '__slock__epoch'))
if not id or unseen or depth > 0 then
  local run_id = info('server', 'run_id')
  if not id or run_id ~= known_run_id or unseen and run_id == '' then
    id = new_id
    call('HSET', state, '__slock__shard', id, '__slock__shard_run_id', run_id)
  end
end
if layout ~= '' and layout ~= known_layout then
  call('HSET', state, '__slock__layout', layout)
  changes = call('HINCRBY', state, '__slock__layout_changes', 1)
end
return { id, (changes or 0) + 0, epoch, depth > 1 and info('memory', 'maxmemory_policy') or '' }
