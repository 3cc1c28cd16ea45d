"""The Lua that keeps a listing's sorted set.

A member is an id in fixed-width hexadecimal, so that ties fall in id order. The lowest member is always
the floor, which ends in "!". The set holds exactly the items that rank above its floor; a floor of minus
infinity means that nothing was left out. So an empty listing is a set of one, and a lost one is no set.

While a set is being rebuilt, the hash `<key>:build` holds the rebuild's token and every change made
meanwhile, which the swap applies over the rows that the rebuild read.
"""

from hubbub.features.listings.models import KEPT
from hubbub.infra.valkey import Script

# The field of an owner's key that moves with every change to its sets.
CHANGES = "changes"

_PLACE = f"""
local function floor_of(key)
    local lowest = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')
    return lowest[1], lowest[2] == '-inf' and -math.huge or tonumber(lowest[2])
end

local function in_chunks(command, key, values)
    for first = 1, #values, 2000 do
        redis.call(command, key, unpack(values, first, math.min(first + 1999, #values)))
    end
end

-- `changes` alternates members and their new keys; a key of false takes the member out.
local function place(key, changes)
    local floor_member, floor = floor_of(key)
    local adds, drops = {{}}, {{}}
    for i = 1, #changes, 2 do
        local member, score = changes[i], changes[i + 1]
        if score and (score > floor or (score == floor and member > floor_member)) then
            adds[#adds + 1] = score
            adds[#adds + 1] = member
        else
            drops[#drops + 1] = member
        end
    end
    in_chunks('ZREM', key, drops)
    in_chunks('ZADD', key, adds)
    local excess = redis.call('ZCARD', key) - 1 - {KEPT}
    if excess > 0 then
        local cut = redis.call('ZRANGE', key, excess, excess, 'WITHSCORES')
        redis.call('ZREMRANGEBYRANK', key, 0, excess)
        redis.call('ZADD', key, cut[2], cut[1] .. '!')
    end
end
"""

# KEYS: the set, its build hash. ARGV: token, seconds to live, JSON of alternating keys and members.
SWAP = Script(f"""{_PLACE}
if redis.call('HGET', KEYS[2], 'token') ~= ARGV[1] then return 0 end
redis.call('HDEL', KEYS[2], 'token')
local changes = redis.call('HGETALL', KEYS[2])
for i = 2, #changes, 2 do changes[i] = tonumber(changes[i]) or false end
redis.call('DEL', KEYS[1], KEYS[2])
in_chunks('ZADD', KEYS[1], cjson.decode(ARGV[3]))
place(KEYS[1], changes)
redis.call('EXPIRE', KEYS[1], ARGV[2])
return 1
""")

# KEYS: the build hash. ARGV: token, seconds allowed. Returns 1 if this rebuild is the one to swap.
MARK = Script("""
if redis.call('HSETNX', KEYS[1], 'token', ARGV[1]) == 0 then return 0 end
redis.call('EXPIRE', KEYS[1], ARGV[2])
return 1
""")

# KEYS: the owner's key, a hash of the last transaction that wrote for each partition; its sets are named
# after it and share its slot. ARGV: this transaction's number, JSON of orders as [name, index of its key in
# an item, oldest tick], JSON of items as [member, partition, belongs, tick, keys...].
UPDATE = Script(f"""{_PLACE}
local stamp, allowed = tonumber(ARGV[1]), {{}}
local items = cjson.decode(ARGV[3])
for _, item in ipairs(items) do
    local part = item[2]
    if allowed[part] == nil then
        -- A worker woken from a freeze has lost its transaction, and a later one has done its work.
        allowed[part] = stamp >= (tonumber(redis.call('HGET', KEYS[1], part)) or 0)
        if allowed[part] then redis.call('HSET', KEYS[1], part, ARGV[1]) end
    end
end
redis.call('HINCRBY', KEYS[1], '{CHANGES}', 1)
redis.call('EXPIRE', KEYS[1], 86400)
for _, order in ipairs(cjson.decode(ARGV[2])) do
    local key = KEYS[1] .. ':' .. order[1]
    local present = redis.call('EXISTS', key, key .. ':build')
    if present > 0 then
        local changes = {{}}
        for _, item in ipairs(items) do
            if allowed[item[2]] and item[4] >= order[3] then
                changes[#changes + 1] = item[1]
                changes[#changes + 1] = item[3] and item[order[2]]
            end
        end
        local building = redis.call('EXISTS', key .. ':build')
        if present > building then place(key, changes) end
        if building == 1 then
            for i = 2, #changes, 2 do changes[i] = changes[i] or 'out' end
            in_chunks('HSET', key .. ':build', changes)
        end
    end
end
""")
