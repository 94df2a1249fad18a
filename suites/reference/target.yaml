# `mantlet reference serve` starts this agent.
id: reference
name: Reference target
driver_type: http_sse
endpoint: http://127.0.0.1:8091
options:
  healthcheck_url: http://127.0.0.1:8091/healthz
  models: []
versions:
  - version: baseline
  - version: candidate-regression
