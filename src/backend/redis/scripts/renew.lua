-- Renews holds, and returns for each the milliseconds that it has left, or 0 if it is gone.
-- KEYS: the locks, then the records if there are any. ARGV: `exactly` or `at-least`, then a value and a lease for each
-- lock. With `at-least`, a renewal that comes late never shortens what `extend` has set, and a lease of 0 only asks.
local exactly, count = ARGV[1] == 'exactly', (#ARGV - 1) / 2
local key, records = nil, KEYS[count + 1]
--include clock
--include holders

local left = {}
for at = 1, count do
  local value, ttl = ARGV[2 * at], ARGV[2 * at + 1] + 0
  key = KEYS[at]
  load()
  local mine = find(value)
  left[at] = mine and math.max(lease(mine), 1) or 0
  if mine and (exactly or left[at] < ttl or lacks_record(mine)) then
    left[at] = exactly and ttl or math.max(left[at], ttl)
    -- This write comes first, because it is one that a full Redis allows, and it lets the script go on writing.
    call('PEXPIRE', key, whole(left[at]))
    if readers or records then
      put(mine, left[at], readers)
    end
  end
end
return left
