-- Requests for wrk. Its argument names the mix: hot, zipf, miss or scan.
local headers = { ["User-Agent"] = "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0" }
local mixes = {
  hot = { 1000, function(n) return "/n" .. n - 1 end },
  -- The rank r comes with a chance of about 1/r.
  zipf = { 500000, function() return "/n" .. math.floor(100000 ^ math.random()) - 1 end },
  miss = { 500000, function(n) return "/n" .. 499999 + n end },
  scan = { 500000, function() return "/x" .. math.random(1e9) end },
}
local requests, at = {}, 0

function init(arguments)
  local count, path = unpack(mixes[arguments[1]])
  for n = 1, count do
    requests[n] = wrk.format("GET", path(n), headers)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("RESULT %d %.0f %.2f %d\n", summary.requests, summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, errors.status + errors.timeout + errors.read))
end
