-- The gate: a script runs only in the epoch that its caller knows, which is ARGV[1]. So a server that has forgotten its
-- locks grants nothing. Where the epoch is kept apart from the records, ARGV[1] is empty, and the caller checks afterwards.
if ARGV[1] ~= '' and call('HGET', records, '__slock__:epoch') ~= ARGV[1] then
  return redis.error_reply('NEWEPOCH the epoch has changed')
end
