-- Ends every hold of ours on the lock, and tells the holders. Returns 0 if there was none, 1 if all know, and 2 if one
-- has yet to find out by itself. Until it has, a server that forgets would let it reclaim. So the lock then goes to
-- `stand_in`, which is overdue from the start, and keeps newcomers out for a quiet window.
local records, queue, notes = KEYS[2], KEYS[3], KEYS[4]
local stand_in = ARGV[2]
--include gate
--include clock
--include lock
--include queue

-- A full Redis allows this write, and then lets the script go on writing.
call('PERSIST', records)
local lock, forced = load(KEYS[1]), 0
for _, holder in ipairs(holders(lock)) do
  if marked(holder) then
    drop(lock, holder)
    forced = math.max(forced, (detached(holder) or notify(holder, 'x')) and 1 or 2)
  end
end
if forced == 2 and not lock.taken then
  call('HSET', records, lock.key, 'w' .. whole(now()) .. ' ' .. stand_in)
else
  serve(lock, queue, ARGV[1])
end
return forced
