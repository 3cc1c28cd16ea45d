-- Replays requests that were built beforehand, so that wrk spends next to nothing on each.
-- Arguments: a file of requests with a NUL after each, "random" or "ordered", a rate (0 for flat out), threads.
local ffi = require("ffi")
ffi.cdef("typedef struct { long sec, nsec; } moment; int clock_gettime(int, moment *);")
local MONOTONIC = ffi.os == "OSX" and 6 or 1
local moment = ffi.new("moment")

local function now()
  ffi.C.clock_gettime(MONOTONIC, moment)
  return tonumber(moment.sec) + tonumber(moment.nsec) / 1e9
end

local threads = {}

function setup(thread)
  thread:set("number", #threads)
  threads[#threads + 1] = thread
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  local text = file:read("*a")
  file:close()
  local is_random, rate, thread_count = args[2] == "random", tonumber(args[3]), tonumber(args[4])
  local requests, count, from, seen = {}, 0, 1, 0
  while from <= #text do
    local to = text:find("\0", from, true)
    if is_random or seen % thread_count == number then
      count = count + 1
      requests[count] = text:sub(from, to - 1)
    end
    from, seen = to + 1, seen + 1
  end
  text = nil
  collectgarbage()
  math.randomseed(os.time() + number)

  -- wrk asks its first thread for one request to inspect, and never sends it.
  sent = number == 0 and -1 or 0
  request = function()
    sent = sent + 1
    return requests[is_random and math.random(count) or (sent - 1) % count + 1]
  end

  if rate > 0 then
    -- Each request has its own moment, so a slow answer does not lower the rate.
    local gap, due = thread_count / rate, nil
    delay = function()
      local time = now()
      due = (due or time) + gap
      return math.max(0, (due - time) * 1000)
    end
  end
  cpu_at_start = os.clock()
end

function done(summary, latency)
  local all_sent, errors = 0, summary.errors
  for _, thread in ipairs(threads) do all_sent = all_sent + thread:get("sent") end
  io.write(string.format(
    '{"sent":%d,"answered":%d,"refused":%d,"lost":%d,"bytes":%.0f,"seconds":%f,"p50":%f,"p99":%f,"cpu":%f}\n',
    all_sent, summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.bytes, summary.duration / 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    os.clock() - threads[#threads]:get("cpu_at_start")))
end
