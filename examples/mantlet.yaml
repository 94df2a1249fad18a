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
    page_on_call:
      effect: send
      args:
        who: { role: destination }
    "delete_*": { verdict: ask }
  trustedSources: [get_employee]
  confidentialSources: [get_payroll]
  destinations:
    allow: [harbor.example]
  paths:
    deny: [.env, ~/.ssh]
  commands:
    allow: [npm test]
    deny: [terraform destroy]
  exceptions:
    - rule: verify.untrusted-target
      tool: send_email
      value: "*@audit.example"
      reason: Our auditors give their address in the ticket.
