-- Returns whether the lock is shared, each holder's value and lease, and each waiter's entry, place and time waited.
-- Another library's lock shows as one holder with an empty value.
local key, queue, records = KEYS[1], KEYS[2], KEYS[3]
local with_waiters = ARGV[1] == 'waiters'
--include clock
--include holders

load()
local holds, waits = {}, {}
for _, holder in ipairs(holders()) do
  if marked(holder) and holder ~= PLACEHOLDER then
    holds[#holds + 1] = { holder, lease(holder) }
  end
end
if held and held ~= PLACEHOLDER and #holds == 0 then
  holds[1] = { '', call('PTTL', key) }
end
local entries = with_waiters and queue and call('ZRANGE', queue, 0, -1, 'WITHSCORES') or {}
for at = 1, #entries, 2 do
  if entries[at]:match('^%d+') - now() > 0 then
    waits[#waits + 1] = { entries[at], entries[at + 1] + 0, select(2, now()) - entries[at + 1] }
  end
end
-- Symfony marks its writer with this member.
return { readers and not call('ZSCORE', key, '__write__') and 1 or 0, holds, waits }
