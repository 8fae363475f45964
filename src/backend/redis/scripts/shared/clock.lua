-- The server's clock, in milliseconds and in microseconds. It stands still during a script.
local micros
local function now()
  if not micros then
    local time = try('TIME')
    if time[1] then
      micros = time[1] * 1000000 + time[2]
    else
      -- Where TIME is refused, a key's expiry tells the time. The key is put back as it was.
      local left = call('PTTL', KEYS[1])
      if left == -2 then
        call('SET', KEYS[1], '')
      end
      call('PEXPIREAT', KEYS[1], '9000000000000')
      micros = (9000000000000 - call('PTTL', KEYS[1])) * 1000
      if left == -1 then
        call('PERSIST', KEYS[1])
      else
        call('PEXPIRE', KEYS[1], left)
      end
    end
  end
  return math.floor(micros / 1000), micros
end

-- Lua would write a large number with an exponent.
local function whole(number)
  return string.format('%d', math.floor(number + 0))
end
