-- Removes some records of holders that died, on names that nobody has asked for since.
-- A record that is overdue may only have met a stall or a step of the clock. So the first sweep gives it a capital letter
-- and the time, which a renewal undoes, and only a much later one removes it.
-- Behind a proxy, another key comes first and chooses the server.
local records = KEYS[#KEYS]
local cursor = ARGV[1]
--include clock

local function sweep(from)
  local reply = call('HSCAN', records, from, 'COUNT', 100)
  local fields = reply[2]
  for at = 1, #fields, 2 do
    local mode, ends, holder = fields[at + 1]:match('^(%a)(%d+) (.*)')
    if mode and now() - ends > 10000 then
      if mode == mode:upper() then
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
return 0
