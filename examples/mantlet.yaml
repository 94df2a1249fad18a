# yaml-language-server: $schema=../mantlet.schema.json
version: 1
guard:
  mode: balanced
  tools:
    escalate: { tier: write }
    refund_order:
      maxCalls: 3
      args:
        amount: { min: 1, max: 200 }
    "delete_*": { verdict: ask }
  trustedSources: [get_employee]
  destinations:
    allow: [harbor.example]
  paths:
    deny: [.env, ~/.ssh]
  exceptions:
    - rule: verify.untrusted-target
      tool: send_email
      value: "*@audit.example"
      reason: Our auditors give their address in the ticket.
