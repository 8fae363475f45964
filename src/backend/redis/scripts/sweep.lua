-- Removes some records whose holders died. Records have no expiry, so that Redis can't evict them.
-- Behind a proxy, another key comes first and chooses the server.
local records = KEYS[#KEYS]
local cursor = ARGV[1]
--include clock

local fields = call('HSCAN', records, cursor, 'COUNT', 100)[2]
for at = 1, #fields, 2 do
  local ends = fields[at + 1]:match('^[wre](%d+) ')
  if ends and ends - now() <= 0 then
    call('HDEL', records, fields[at])
  end
end
return 0
