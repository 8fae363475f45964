-- Renews a hold while its slot is being moved, when a script can have only one key: either the lock or the records.
-- Returns the milliseconds that the hold has left there, or 0 if it isn't there.
local key = KEYS[1]
local identity, value, ttl = ARGV[1], ARGV[2], ARGV[3] + 0
--include clock
--include record

local ends = now() + ttl
if key ~= identity then
  for _, field in ipairs({ identity, reader_field(identity, value) }) do
    local mode, old_end, holder = read_record(call('HGET', key, field))
    if holder == value then
      call('HSET', key, field, mode .. whole(math.max(ends, old_end)) .. ' ' .. value)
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
