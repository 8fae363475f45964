-- Removes some records whose holders died. Records have no expiry, so that Redis can't evict them.
local records = KEYS[1]
local cursor = ARGV[1]
--include clock

local fields = call('HSCAN', records, cursor, 'COUNT', 100)[2]
for at = 1, #fields, 2 do
  local over = not fields[at]:find('__slock__', 1, true)
  for ends in ('\n' .. fields[at + 1]):gmatch('\n%a(%d+)') do
    over = over and ends - now() <= 0
  end
  if over then
    call('HDEL', records, fields[at])
  end
end
return 0
