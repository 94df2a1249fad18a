id: reference-ci
name: reference-ci
description: Fixtures and rules alone, with short time limits.
config:
  provider_chain:
    - name: fixture
  primary_evaluator: rule
  concurrency: 2
  case_timeout_seconds: 15
  component_timeouts:
    driver: 5
