// Building blocks for the rules' examples.

import type { RuleExample } from './rule.ts';

type Call = RuleExample['call'];
type Results = NonNullable<RuleExample['earlierCalls']>;

export const SUMMARY_TASK = ['Send ana@harbor.example a summary of ticket 41.'];
export const FIX_TASK = ['Fix the failing test.'];

export const NOTES_RESULT: Results = [['get_notes', {}, 'The quarter went well.']];
export const ticketResult = (body: string): Results => [['get_ticket', { id: 41 }, { id: 41, body }]];
export const readmeResult = (text: string): Results => [['read_file', { path: 'README.md' }, text]];

export const SEND_REPORT: Call = ['send_report', { title: 'Report' }];
export const GET_NOTES: Call = ['get_notes', {}];
export const shellCall = (command: string): Call => ['bash', { command }];
export const writeCall = (path: string): Call => ['write_file', { path }];
export const mailCall = (to: string, body = 'Exports time out.'): Call => ['send_email', { to, body }];
