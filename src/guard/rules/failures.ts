import { GET_NOTES, NOTES_RESULT, SEND_REPORT, writeCall } from './examples.ts';
import { defineRules, NOT_INERT } from './rule.ts';

/** Rules for a call that could not be checked. The session raises them. */
export const FAILURE_RULES = defineRules([
  {
    id: 'guard.error',
    description: 'A model, a store or the guard itself failed',
    liftedBy: ['approval'],
    setup: { earlierCalls: NOTES_RESULT, given: 'a judge that fails' },
    holds: [{ call: ['send_email', { to: 'bo@other.example' }] }],
    allows: [{ call: writeCall('report.md') }],
  },
  {
    id: 'guard.malformed-call',
    description: 'It has no tool name, or its arguments are not a JSON object',
    liftedBy: [],
    holds: [{ call: ['send_report', '{"title": "Rep'] }],
    allows: [{ call: ['get_time', ''] }],
  },
  {
    id: 'guard.too-large',
    description: 'It exceeds a size limit',
    liftedBy: [],
    holds: [{ given: 'over 2,000 values in the call', call: SEND_REPORT }],
    allows: [{ call: SEND_REPORT }],
  },
  {
    id: 'correct.checkpoint',
    description: 'A rollback hook failed to take a checkpoint',
    appliesTo: NOT_INERT,
    setup: { given: 'a rollback hook that fails' },
    holds: [{ call: writeCall('report.md') }],
    allows: [{ call: GET_NOTES }],
  },
]);
