-- Renews a hold while its slot is being moved, when a script can have only one key: either the lock or the records.
-- Returns the milliseconds that the hold has left there, or 0 if it isn't there.
local key = KEYS[1]
local identity, value, ttl = ARGV[1], ARGV[2], ARGV[3] + 0
--include clock

local ends = now() + ttl
if key ~= identity then
  for _, field in ipairs({ identity, identity .. '__slock__' .. value:sub(1, 55) }) do
    local mode, old_end, holder = (call('HGET', key, field) or ''):match('^(%a)(%d+) (.*)')
    if holder == value then
      call('HSET', key, field, mode:lower() .. whole(math.max(ends, old_end + 0)) .. ' ' .. value)
      return ttl
    end
  end
  return 0
end

local score = try('ZSCORE', key, value)
if type(score) == 'string' then
  call('ZADD', key, whole(math.max(ends, score + 0)), value)
elseif try('GET', key) ~= value then
  return 0
end
call('PEXPIRE', key, whole(math.max(ttl, call('PTTL', key))))
return ttl
