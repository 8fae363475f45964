-- Returns whether the lock is shared, each holder's value and lease, and each waiter's entry, place and time waited.
-- Another library's lock shows as one holder with an empty value. Holders that are overdue don't show.
local records, queue, notes = KEYS[2], KEYS[3], nil
local with_waiters = ARGV[2] == 'waiters'
--include clock
--include lock

local lock, holds, waits = load(KEYS[1]), {}, {}
for _, holder in ipairs(holders(lock)) do
  if marked(holder) and lease(lock, holder) > 0 then
    holds[#holds + 1] = { holder, lease(lock, holder) }
  end
end
if lock.taken and not ours(lock) then
  holds[1] = { '', call('PTTL', lock.key) }
end
local entries = with_waiters and call('ZRANGE', queue, 0, -1, 'WITHSCORES') or {}
for at = 1, #entries, 2 do
  if entries[at]:match('^%d+') - now() > 0 then
    waits[#waits + 1] = { entries[at], entries[at + 1] + 0, select(2, now()) - entries[at + 1] }
  end
end
-- Symfony marks its writer with this member.
return { lock.readers and not call('ZSCORE', lock.key, '__write__') and 1 or 0, holds, waits }
