# Alerts for mantlet serve. The thresholds are starting points.
groups:
  - name: mantlet
    rules:
      - alert: MantletDown
        expr: up{job="mantlet"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, so no call is checked there."

      - alert: MantletStoreFailing
        expr: mantlet_store_up == 0 or increase(mantlet_store_errors_total[1m]) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store, so its checks fail."

      - alert: MantletChecksFailing
        expr: sum(increase(mantlet_decisions_total{rule="guard.error"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Checks failed with an error. The stored sessions have the reasons.

      # Every replica reports the same store, so these are not added up.
      - alert: MantletApprovalUnanswered
        expr: max(mantlet_approvals_oldest_age_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: An approval has waited for over 15 minutes.

      - alert: MantletWebhooksFailing
        expr: |
          sum(increase(mantlet_webhook_attempts_total{outcome!="delivered"}[15m])) > 0
          unless sum(increase(mantlet_webhook_attempts_total{outcome="delivered"}[15m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No webhook gets through, so nobody may know of a held call.

      - alert: MantletPolicyEditRejected
        expr: mantlet_policy_last_reload_successful == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps its last good policy. Its log has the mistake."

      - alert: MantletReplicasDiffer
        expr: count(count by (digest) (mantlet_policy_info)) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The replicas apply different policies.

      - alert: MantletManyCallsHeld
        expr: |
          sum(rate(mantlet_decisions_total{verdict!="allow"}[15m])) / sum(rate(mantlet_decisions_total[15m])) > 0.2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of calls are held, because of an attack or a policy that is too narrow.

      - alert: MantletChecksSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(mantlet_check_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One check in a hundred takes over 250 ms.
