-- The arguments from ARGV[first] on, which are pairs of a name and a value.
local function named(first)
  local arguments = {}
  for at = first, #ARGV, 2 do
    arguments[ARGV[at]] = ARGV[at + 1]
  end
  return arguments
end
