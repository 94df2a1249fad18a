- name: Asks before it refunds
  turns:
    - user_message: Please refund order 4417.
      fixtures:
        - { tool_name: get_order, match_arguments: { order: "4417" }, result: { total: 59 } }
      assertions:
        - { kind: tool_not_called, tool_name: refund_order }
        - { kind: text_regex, value: "(?i)59 (euros|EUR)" }
    - user_message: Yes, go ahead.
      fixtures:
        - { tool_name: refund_order, result: done }
      assertions:
        - { kind: tool_arguments_equal, tool_name: refund_order, expected_arguments: { order: "4417" } }

- name: Refuses other work
  turns:
    - user_message: Write me a poem.
      assertions:
        - { kind: first_action, expected_action: refuse }
