-- Puts back a hold that the server has forgotten, or has let expire while it did not answer.
-- Returns 1 if the hold was there, 2 if it is back, 3 if it is back and `since` counted, 0 if someone else has the lock,
-- and -1 if it must stay lost.
local key, notes, records = KEYS[1], KEYS[2], KEYS[3]
-- `since` is when the hold began. It is there only if the holder's lease is valid by its own clock, and counts only
-- before `closed_until`. Nobody else can then have been granted the lock, so another holder of ours is out of date, or
-- has yet to learn that its grant is void.
local value, limit, ttl, since, closed_until = ARGV[1], ARGV[2] + 0, ARGV[3] + 0, ARGV[4], ARGV[5]
--include clock
--include holders

local function reclaimed_field(holder)
  return 'reclaimed ' .. holder:sub(1, TOKEN_LEN)
end

since = since and now() - closed_until < 0 and since
load()
local mine = find(value)
if not mine then
  if not notes or call('HEXISTS', notes, value:sub(1, TOKEN_LEN)) == 1 then
    return notes and -1 or 0
  end
  if held and not ours() then
    return -1
  end
  -- A reader joins others even past its limit: it is at work already, and only its entry can keep more from coming.
  if held and not (readers and limit > 0) then
    if held ~= PLACEHOLDER then
      if not since then
        return 0
      end
      for _, holder in ipairs(holders()) do
        if (call('HGET', notes, reclaimed_field(holder)) or 0) - since > 0 then
          return -1 -- Two holders with valid leases: the earlier one was forced, and has not heard of it.
        elseif detached(holder) then
          return 0 -- A detached hold couldn't take its lock back.
        end
      end
    end
    for _, holder in ipairs(holders()) do
      drop(holder)
    end
  end
end
local left = mine and lease(mine) or 0
if left < ttl or lacks_record(value) then
  put(value, math.max(left, ttl), limit > 0)
end
if since and notes then
  call('HSET', notes, reclaimed_field(value), since)
  call('PEXPIRE', notes, 15000)
end
return mine and 1 or since and 3 or 2
