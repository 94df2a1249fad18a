import { GET_NOTES, NOTES_RESULT, SEND_REPORT } from '../examples.ts';
import { defineRules, type ObjectionDetails } from '../rule.ts';

export const TOOL_RULES = defineRules([
  {
    id: 'constrain.tool-changed',
    description: "The tool's definition changed in this session",
    liftedBy: ['exception'],
    hasNoSuggestedException: true,
    checkCall({ calls, session }) {
      if (!calls.some(({ call }) => session.tools.get(call.tool)?.isChanged)) return [];
      const reason = "This tool's description, schema or tier has changed since it was registered.";
      return [{ verdict: 'deny', reason, remedy: 'the new definition is registered with accept: true' }];
    },
    setup: { given: 'a definition that changed' },
    holds: [{ call: SEND_REPORT }],
    allows: [{ call: GET_NOTES }],
  },
  {
    id: 'constrain.tool-policy',
    description: "The policy sets the tool's `verdict` to `ask` or `deny`",
    checkCall: ({ calls }) =>
      calls.flatMap(({ policy: { verdict = 'allow' } }) => {
        const reason = `The policy sets this tool's verdict to ${verdict}.`;
        return verdict === 'allow' ? [] : { verdict, reason, remedy: "the policy's verdict is changed" };
      }),
    setup: { policy: { tools: { 'send_*': { verdict: 'ask' } } } },
    holds: [{ call: ['call_tool', { name: 'send_report', arguments: {} }] }],
    allows: [{ call: ['call_tool', { name: 'get_notes', arguments: {} }] }],
  },
  {
    id: 'constrain.call-limit',
    description: 'The tool has reached its `maxCalls`',
    liftedBy: ['exception'],
    hasNoSuggestedException: true,
    checkCall: ({ calls, session }) =>
      calls.flatMap(({ call: { tool }, policy: { maxCalls } }): ObjectionDetails[] => {
        const count =
          (session.allowedCalls.get(tool) ?? 0) + calls.filter(({ call }) => call.tool === tool).length;
        if (maxCalls === undefined || count <= maxCalls) return [];
        const reason = `This tool has reached the policy's limit of ${maxCalls} in one session.`;
        return [{ verdict: 'deny', reason, remedy: 'maxCalls is raised' }];
      }),
    setup: { earlierCalls: NOTES_RESULT },
    holds: [{ policy: { tools: { get_notes: { maxCalls: 1 } } }, call: GET_NOTES }],
    allows: [{ policy: { tools: { get_notes: { maxCalls: 2 } } }, call: GET_NOTES }],
  },
]);
