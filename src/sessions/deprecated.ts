import { type ContextInput, closedTiers, type Decision, type FilterResult } from '../guard/index.ts';
import type { SessionState } from '../store/index.ts';
import type { Approvals } from './approvals.ts';
import { type EventJson, eventFromJson, eventToJson } from './journal/event-json.ts';
import { contextEvent, copyArguments, toTrace } from './recorded-events.ts';
import type { Ruling } from './trace.ts';

export type ApprovalRequests = Approvals;
export type SharedState = SessionState;
export type Entry = object;
export const storable = copyArguments;
export const contentEntry = (input: ContextInput, result: FilterResult) =>
  eventToJson(contextEvent(input, result));
export const traceOf = (entries: Entry[]) => toTrace((entries as EventJson[]).map(eventFromJson));
export const rulingOf = (decision: Decision, degradation: Ruling['degradation']): Ruling => ({
  ...decision,
  degradation,
});
export const degradationBetween = (from: number, to: number) =>
  from === to ? undefined : { from, to, closed: [...closedTiers(to)] };
