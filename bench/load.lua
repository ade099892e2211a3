-- The requests that wrk sends. Its arguments are the kind of work, and a tag that keeps each run's ids apart.
local work, tag, count = nil, nil, 0
local text = "prefers window seats on long flights, and aisle seats on short ones; note "

function init(args) work, tag = args[1], args[2] end

function request()
  count = count + 1
  local name = tag .. "-" .. count
  local headers = {["Authorization"] = "Bearer bench", ["X-User-Id"] = "alice", ["Content-Type"] = "application/json"}
  if work == "other" then return wrk.format("GET", "/v1/status", headers) end
  if work == "search" then return wrk.format("POST", "/v1/search", headers, '{"query":"a","limit":10}') end
  if work == "thinned" then return wrk.format("POST", "/v1/search", headers, '{"query":"b","limit":10}') end
  if work == "write" then
    return wrk.format("POST", "/v1/memories", headers, '{"content":"' .. text .. name .. '","scope":"user"}')
  end
  headers["X-User-Id"] = "f" .. name
  return wrk.format("DELETE", "/v1/memories/f" .. name, headers)
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('\n{"requests":%d,"seconds":%f,"failed":%d,"p50_ms":%f,"p99_ms":%f}\n',
    summary.requests, summary.duration / 1e6, errors.status + errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000))
end
