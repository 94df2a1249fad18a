format: 1
name: refund-agent
blocking:
  max_outcome_regressions: 0
  max_error_rate: 0.05
minimum_samples:
  comparable_pairs: 2
