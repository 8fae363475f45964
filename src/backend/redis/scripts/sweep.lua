-- Removes some records of holds that are over, on names that nobody has asked for since. Returns how many it found.
-- A running holder's record may be overdue only because of a stall or a step of the clock. So the first sweep gives it a
-- capital letter and the time, which a renewal undoes, and only a much later one removes it.
-- Behind a proxy, another key comes first and chooses the server.
local records, found = KEYS[#KEYS], 0
local cursor = ARGV[1]
--include clock
--include record

local function sweep(from)
  local reply = call('HSCAN', records, from, 'COUNT', 100)
  local fields = reply[2]
  for at = 1, #fields, 2 do
    local mode, ends, holder = read_record(fields[at + 1])
    if mode and now() - ends > 10000 then
      found = found + 1
      if fields[at + 1]:sub(1, 1) ~= mode or detached(holder) then
        call('HDEL', records, fields[at])
      else
        call('HSET', records, fields[at], mode:upper() .. whole(now()) .. ' ' .. holder)
      end
    end
  end
  return reply[1]
end

-- The cursor is random. A scan that reaches the end goes on at the start, which would otherwise hardly ever be swept.
if sweep(cursor) == '0' then
  sweep('0')
end
return found
