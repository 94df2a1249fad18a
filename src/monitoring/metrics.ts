import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import manifest from '../../package.json' with { type: 'json' };
import type { ReportedEvent } from './events.ts';

/** What is read at the moment of a scrape. */
export interface ServerState {
  policy: {
    digest: string;
    mode: string;
    isCurrent: boolean;
    reloads: { applied: number; rejected: number };
  };
  /** Absent if the store did not answer. */
  waiting: { count: number; oldestAskedAt?: number } | undefined;
}

export interface FinishedRequest {
  method: string;
  /** A route's pattern, never a path, which can hold a session's id. */
  route: string;
  status: number;
  seconds: number;
}

const PREFIX = 'mantlet_';
const GUARD_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30];
const HTTP_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30, 120];
/** These are gauges with a counter's suffix, which promtool rejects. Each is the sum of another metric. */
const MISNAMED = ['handles', 'requests', 'resources'].map((kind) => `${PREFIX}nodejs_active_${kind}_total`);

export function createMetrics() {
  const registry = new Registry();
  const options = (name: string, help: string, labelNames: string[]) => ({
    name: PREFIX + name,
    help,
    labelNames,
    registers: [registry],
  });
  const counter = (name: string, help: string, ...labels: string[]) =>
    new Counter(options(name, help, labels));
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(options(name, help, labels));
  const duration = (name: string, help: string, buckets: number[], ...labels: string[]) =>
    new Histogram({ ...options(`${name}_duration_seconds`, help, labels), buckets });

  const decisions = counter(
    'decisions_total',
    'Checked tool calls.',
    'channel',
    'verdict',
    'shadow_verdict',
    'rule',
  );
  const flagged = counter('flagged_content_total', 'Inspections that flagged content.', 'channel', 'source');
  const checks = duration('check', 'Time to check a tool call.', GUARD_BUCKETS, 'channel');
  const inspections = duration('inspection', 'Time to inspect content.', GUARD_BUCKETS, 'channel', 'source');
  const requests = duration(
    'http_request',
    'Time to answer a request.',
    HTTP_BUCKETS,
    'method',
    'route',
    'status',
  );
  const upstream = duration(
    'upstream_request',
    "Time until the upstream's reply ends.",
    HTTP_BUCKETS,
    'outcome',
  );
  const waiting = gauge('approvals_waiting', 'Requests in the store that wait for a person.');
  const oldest = gauge('approvals_oldest_age_seconds', 'How long the oldest of them has waited.');
  const webhooks = counter('webhook_attempts_total', 'Attempts to deliver a webhook.', 'outcome');
  const storeUp = gauge('store_up', 'Whether the store answered during this scrape.');
  const storeErrors = counter('store_errors_total', 'Operations on the store that failed.');
  const exportErrors = counter('span_export_errors_total', 'Batches of spans that could not be exported.');
  const policy = gauge('policy_info', 'The policy in force.', 'digest', 'mode');
  const isCurrent = gauge(
    'policy_last_reload_successful',
    'Whether the last edit of the policy was accepted.',
  );
  const reloads = counter('policy_reloads_total', 'Edits of the policy that were read.', 'outcome');
  gauge('build_info', 'The version of Mantlet.', 'version').set({ version: manifest.version }, 1);
  collectDefaultMetrics({ register: registry, prefix: PREFIX });
  for (const name of MISNAMED) registry.removeSingleMetric(name);

  // Prometheus sees no increase in a series that starts at 1, so those that alerts need start at 0.
  for (const outcome of ['delivered', 'retried', 'failed']) webhooks.inc({ outcome }, 0);
  for (const channel of ['api', 'gateway'])
    decisions.inc({ channel, verdict: 'deny', shadow_verdict: 'none', rule: 'guard.error' }, 0);

  function record(event: ReportedEvent): void {
    const seconds = 'startedAt' in event ? (event.endedAt - event.startedAt) / 1000 : 0;
    if (event.type === 'check') {
      const { channel, verdict, shadowVerdict = 'none', rule } = event;
      decisions.inc({ channel, verdict, shadow_verdict: shadowVerdict, rule });
      checks.observe({ channel }, seconds);
    } else if (event.type === 'inspection') {
      const labels = { channel: event.channel, source: event.source };
      flagged.inc(labels, Number(event.isFlagged));
      inspections.observe(labels, seconds);
    } else if (event.type === 'upstream') {
      const outcome = event.isComplete ? `${String(event.status).charAt(0)}xx` : 'incomplete';
      upstream.observe({ outcome }, seconds);
    } else if (event.type === 'webhook') webhooks.inc({ outcome: event.outcome });
    else if (event.type === 'store-error') storeErrors.inc();
    else if (event.type === 'span-export-error') exportErrors.inc();
  }

  function render(state: ServerState): Promise<string> {
    storeUp.set(Number(state.waiting !== undefined));
    if (state.waiting) {
      const { count, oldestAskedAt = Date.now() } = state.waiting;
      waiting.set(count);
      oldest.set(Math.max(0, Date.now() - oldestAskedAt) / 1000);
    } else {
      // An old number, or 0, would be taken for the truth.
      waiting.remove();
      oldest.remove();
    }
    policy.reset();
    policy.set({ digest: state.policy.digest, mode: state.policy.mode }, 1);
    isCurrent.set(Number(state.policy.isCurrent));
    reloads.reset();
    for (const [outcome, count] of Object.entries(state.policy.reloads)) reloads.inc({ outcome }, count);
    return registry.metrics();
  }

  return {
    record,
    recordRequest: ({ seconds, ...labels }: FinishedRequest): void => requests.observe(labels, seconds),
    render,
  };
}
