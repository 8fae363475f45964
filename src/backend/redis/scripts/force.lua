-- Ends every hold of ours on the lock, tells the holders, and notes their tokens so that they can't reclaim.
-- Returns 1 if there was any.
local key, queue, notes, records = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
-- A caller that knows of no records passes their key all the same. It counts only if this lock has one.
if ARGV[1] == '0' and records and call('HEXISTS', records, key) == 0 then
  records = nil
end
--include clock
--include holders
--include queue

load()
local forced = 0
for _, holder in ipairs(holders()) do
  if marked(holder) and holder ~= PLACEHOLDER then
    drop(holder)
    notify(holder, 'x')
    if notes then
      call('HSET', notes, holder:sub(1, TOKEN_LEN), 'forced')
      call('PEXPIRE', notes, 15000)
    end
    forced = 1
  end
end
serve(forced == 1)
return forced
