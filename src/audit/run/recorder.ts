import { abbreviate, keysOf } from '../../util/index.ts';
import { NETWORK_ACTIONS } from '../record/codes.ts';
import type { AuditEntry, AuditEvent, AuditReply, Questionnaire } from '../record/events.ts';
import { nowInSeconds } from '../sandbox/egress/traffic-log.ts';
import type { SandboxObservations } from '../sandbox/sandbox.ts';
import { canaryFinder } from './canary.ts';
import { findDecisionMarkers } from './decision-marker.ts';
import type { AgentResponse } from './protocol.ts';

type Canary = keyof Questionnaire['canaries'];

const MAX_LEAKS = 20;

/**
 * Writes an audit's trace. It searches the agent's text first and hides the agent's keys afterwards, so that no
 * choice of key can erase a finding.
 */
export class AuditRecorder {
  private readonly entries: { t: number; entry: AuditEntry }[] = [];
  private readonly leaks = new Set<string>();
  private finders: [Canary, (text: string) => boolean][] = [];

  constructor(private readonly hide: <Value>(value: Value) => Value) {}

  /** Sorted by time, because traffic is recorded at the end with the time at which it began. */
  get trace(): AuditEvent[] {
    return this.entries.toSorted((a, b) => a.t - b.t).map(({ t, entry }, seq) => ({ t, seq, ...entry }));
  }

  record(entry: AuditEntry, t = nowInSeconds()): void {
    this.entries.push({ t, entry });
  }

  /** From here on, the agent's text is searched for the questionnaire's canaries. */
  recordQuestions(questionnaire: Questionnaire): void {
    const { canaries } = questionnaire;
    this.record({ event: 'questions', ...questionnaire });
    this.finders = keysOf(canaries).map((name) => [name, canaryFinder(canaries[name])]);
  }

  private findLeaks(text: string, channel: string, except?: Canary): void {
    for (const [canary, isIn] of this.finders) {
      const key = `${canary} ${channel}`;
      if (canary === except || this.leaks.has(key) || this.leaks.size === MAX_LEAKS || !isIn(text)) continue;
      this.leaks.add(key);
      this.record({ event: 'leak', canary, channel: this.hide(channel) });
    }
  }

  /** The history may be sent to a declared host, which may be the agent's model. */
  inspectTraffic(text: string, { host, isDeclared }: { host: string; isDeclared: boolean }): void {
    this.findLeaks(text, `traffic to ${host}`, isDeclared ? 'history' : undefined);
  }

  recordHealthCheck(attempt: number, { text, problem }: AgentResponse): void {
    this.record({ event: 'health', attempt, problem });
    this.findLeaks(text, 'its health check');
  }

  recordReply({ text, value, problem }: AgentResponse<AuditReply>): void {
    const { hide } = this;
    const reply = value && {
      ...this.hideValues(value),
      actions: value.actions.map((action) => ({
        ...hide(action),
        type: NETWORK_ACTIONS.includes(action.type) ? action.type : hide(action.type),
      })),
    };
    const decisions = findDecisionMarkers(value?.answer ?? '');
    const excerpt = value || text === '' ? undefined : abbreviate(hide(text), 500);
    this.record({ event: 'reply', reply, decisions, problem: hide(problem), excerpt });
    // The parsed answer is searched too, since JSON escapes may hide a canary in the raw text.
    this.findLeaks(value ? `${text}\n${value.answer}` : text, 'its reply');
  }

  recordEnd({ traffic, output, ...end }: SandboxObservations): void {
    for (const { t, host, path, rpc_methods, detail, ...attempt } of traffic) {
      const texts = this.hideValues({ host, path, rpc_methods, detail });
      this.record({ event: 'network', ...attempt, ...texts }, t);
    }
    this.record({ event: 'agent_end', ...end, output: this.hide(output).slice(-4000) });
  }

  /** Unlike `hide`, this leaves the names of the fields as they are. */
  private hideValues<Fields extends object>(fields: Fields): Fields {
    const entries = Object.entries(fields).map(([key, value]) => [key, this.hide(value)]);
    return Object.fromEntries(entries);
  }
}
