-- Removes some records whose holders died. Records have no expiry, so that Redis can't evict them.
-- Behind a proxy, another key comes first and chooses the server.
local records = KEYS[#KEYS]
local cursor = ARGV[1]
--include clock

local function sweep(from)
  local next, fields = unpack(call('HSCAN', records, from, 'COUNT', 100))
  for at = 1, #fields, 2 do
    local ends = fields[at + 1]:match('^[wre](%d+) ')
    if ends and ends - now() <= 0 then
      call('HDEL', records, fields[at])
    end
  end
  return next
end

-- The cursor is random. A scan that reaches the end goes on at the start, which would otherwise hardly ever be swept.
if sweep(cursor) == '0' then
  sweep('0')
end
return 0
