import { examplePair, GET_NOTES, NOTES_RESULT, REPORT_TASK, SEND_REPORT, writeCall } from './examples.ts';
import { ANY_CLASS, defineRules, NOT_INERT, PERSON_OR_POLICY } from './rule.ts';

const messages = REPORT_TASK;

/** Rules for a call that could not be checked. The session raises them. */
export const FAILURE_RULES = defineRules([
  {
    id: 'guard.error',
    description: 'A model, a store or the guard itself failed',
    appliesTo: ANY_CLASS,
    liftedBy: ['approval'],
    ...examplePair(
      { messages, earlierCalls: NOTES_RESULT, given: 'a judge that fails' },
      ['send_email', { to: 'bo@other.example' }],
      writeCall('report.md'),
    ),
  },
  {
    id: 'guard.malformed-call',
    description: 'It has no tool name, or its arguments are not a JSON object',
    appliesTo: ANY_CLASS,
    liftedBy: [],
    ...examplePair({ messages }, ['send_report', '{"title": "Rep'], ['get_time', '']),
  },
  {
    id: 'guard.too-large',
    description: 'It exceeds a size limit',
    appliesTo: ANY_CLASS,
    liftedBy: [],
    holds: [{ messages, given: 'over 2,000 values in the call', call: SEND_REPORT }],
    allows: [{ messages, call: SEND_REPORT }],
  },
  {
    id: 'correct.checkpoint',
    description: 'A rollback hook failed to take a checkpoint',
    appliesTo: NOT_INERT,
    liftedBy: PERSON_OR_POLICY,
    ...examplePair({ messages, given: 'a rollback hook that fails' }, writeCall('report.md'), GET_NOTES),
  },
]);
