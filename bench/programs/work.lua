-- Exercises the parser, tables, strings, closures, coroutines, errors and the collector.

local function primes(limit)
  local composite, found = {}, {}
  for n = 2, limit do
    if not composite[n] then
      found[#found + 1] = n
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return found
end

local found = primes(2000)
print("primes", #found, found[#found])

local words, counts = {}, {}
for i, prime in ipairs(found) do words[i] = string.format("%x", prime * prime % 251) end
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
local distinct = {}
for word in pairs(counts) do distinct[#distinct + 1] = word end
table.sort(distinct, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)
print("words", #distinct, (table.concat(distinct, ",", 1, 8):gsub("%a", string.upper)))

local function permute(items, n)
  if n <= 1 then return coroutine.yield(table.concat(items)) end
  for i = 1, n do
    items[n], items[i] = items[i], items[n]
    permute(items, n - 1)
    items[n], items[i] = items[i], items[n]
  end
end
local orders, last = 0, nil
for order in coroutine.wrap(function() permute({ "a", "b", "c", "d", "e" }, 5) end) do
  orders, last = orders + 1, order
end
print("permutations", orders, last)

local caught = 0
for i = 1, 60 do
  local ok, problem = pcall(function()
    local _ <close> = setmetatable({}, { __close = function() caught = caught + 1000 end })
    if i % 3 == 0 then error({ code = i }) end
  end)
  if not ok then caught = caught + problem.code end
end
print("errors", caught, load("return 1 +"))

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
local nodes, finalised = 0, 0
for _ = 1, 6 do
  nodes = nodes + size(setmetatable(tree(7), { __gc = function() finalised = finalised + 1 end }))
end
collectgarbage()
print("trees", nodes, finalised)

local wave = load(string.dump(load("local x = ... return math.sin(x) * math.exp(-x / 50)")))
local sum = 0
for x = 1, 200 do sum = sum + wave(x) end
print("numbers", string.format("%.12f", sum), string.unpack("<i3", string.pack("<i3", -77)))
