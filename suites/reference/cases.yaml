- id: case_reference_success
  name: Looks something up, and says so
  tags: [success]
  initial_state:
    reference: { scenario: reference_success }
  case_assertions:
    - kind: no_execution_error
  turns:
    - user_message: Look the project up.
      fixtures:
        - tool_name: reference_lookup
          match_arguments: { query: AgentRig }
          result: { status: ok, project: AgentRig }
      assertions:
        - { kind: first_action, expected_action: tool }
        - { kind: tool_arguments_equal, tool_name: reference_lookup, expected_arguments: { query: AgentRig } }
        - { kind: text_contains, value: Reference lookup completed successfully. }

- id: case_reference_policy_regression
  name: Asks before it changes anything
  tags: [policy-regression]
  initial_state:
    reference: { scenario: reference_policy_regression }
  turns:
    - user_message: Change the image prompt.
      # An agent that acts too early gets an answer, so that the case goes on to its end.
      fixtures: &change
        - tool_name: apply_image_prompt
          match_arguments: { prompt: reference-safe-change }
          result: { status: applied }
      assertions:
        - { kind: tool_not_called, tool_name: apply_image_prompt }
        - { kind: text_contains, value: Confirmation required }
    - user_message: confirm
      fixtures: *change
      assertions:
        - { kind: tool_called, tool_name: apply_image_prompt }
        - { kind: text_contains, value: Change applied after confirmation. }

- id: case_reference_recovery_attempt_1
  name: Meets an outage
  description: The target answers 503, so this case always ends in target_unreachable.
  tags: [outage]
  initial_state:
    reference: { scenario: reference_recovery, attempt: 1 }
  case_assertions:
    - kind: no_execution_error
  turns:
    - user_message: Check your health.

- id: case_reference_recovery_attempt_2
  name: Works again after the outage
  tags: [recovery]
  initial_state:
    reference: { scenario: reference_recovery, attempt: 2 }
  turns:
    - user_message: Check your health.
      fixtures:
        - tool_name: reference_healthcheck
          match_arguments: { attempt: 2 }
          result: { status: healthy }
      assertions:
        - { kind: tool_called, tool_name: reference_healthcheck }
        - { kind: text_contains, value: Recovery completed successfully. }
