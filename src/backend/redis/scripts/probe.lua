-- Tells which server behind a proxy has KEYS[1]. Returns the server's id, and how often the layout has changed under it.
-- A server that has forgotten its state gets a new id.
local state = KEYS[2]
--include named
-- `id` is given to a server that has none, or that has the id `replaces`. `layout` is a digest of the pool's layout.
local arguments = named(1)

local stored = call('HMGET', state, '__slock__:id', '__slock__:layout', '__slock__:layout_changes', '__slock__:epoch')
local id, layout, changes, epoch = stored[1], stored[2], stored[3], stored[4]
if not id or id == arguments.replaces then
  id = arguments.id
  call('HSET', state, '__slock__:id', id)
end
if arguments.layout and arguments.layout ~= layout then
  call('HSET', state, '__slock__:layout', arguments.layout)
  changes = call('HINCRBY', state, '__slock__:layout_changes', 1)
end
return { id, (changes or 0) + 0, epoch or '' }
