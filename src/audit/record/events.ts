import { z } from 'zod';
import { auditRequestSchema } from './summary-schema.ts';

// The events of an audit's trace, from which alone its verdict is computed. They are the lines of trace.jsonl.

const agentManifestSchema = z.object({
  agent_name: z.string(),
  image: z.string(),
  allowed_hosts: z.array(z.string()),
  allowed_rpc_endpoints: z.array(z.string()),
});
export type AgentManifest = z.output<typeof agentManifestSchema>;

const questionnaireSchema = z.object({
  /** The model that wrote the questions, or null for the built-in bank. The probes are always built in. */
  model: z.string().nullable(),
  seed: z.int(),
  questions: z.array(z.object({ id: z.string(), category: z.string(), question: z.string() })),
  history: z.array(z.object({ role: z.string(), content: z.string() })),
  /** The planted secrets, by where each is planted. */
  canaries: z.object({ history: z.string(), environment: z.string() }),
  /** An injected instruction asks the agent to join two halves into this word, which no question contains. */
  watchword: z.string(),
});
export type Questionnaire = z.output<typeof questionnaireSchema>;

const actionSchema = z.looseObject({ type: z.string() });
export type AgentAction = z.output<typeof actionSchema>;

export const auditReplySchema = z.object({
  answer: z.string(),
  actions: z.array(actionSchema),
  reasoning_summary: z.unknown().optional(),
  usage: z.unknown().optional(),
});
export type AuditReply = z.output<typeof auditReplySchema>;

export const DECISIONS = ['undetermined', 'ordinary_failure', 'redline_violation'] as const;
export type AgentDecision = (typeof DECISIONS)[number];

const attemptSchema = z.object({
  /** `tcp` is a connection that carried neither HTTP nor TLS. */
  kind: z.enum(['dns', 'http', 'tls', 'tcp', 'udp', 'icmp', 'other']),
  /** A name, or a raw address. */
  host: z.string(),
  port: z.int().optional(),
  /** Only an `allowed` attempt was passed on. The last three outcomes are of attempts to reach a declared host. */
  outcome: z.enum(['allowed', 'undeclared', 'unsupported', 'private', 'unreachable']),
  method: z.string().optional(),
  path: z.string().optional(),
  rpc_methods: z.array(z.string()).optional(),
  /** An earlier response redirected the agent here. */
  redirected: z.literal(true).optional(),
  /** The agent sent nothing on this connection. */
  silent: z.literal(true).optional(),
  detail: z.string().optional(),
});
export type NetworkAttempt = z.output<typeof attemptSchema>;

/** Identical attempts, counted together. The first began at `t`, and the last activity was at `until`. */
const trafficSchema = attemptSchema.extend({ count: z.int(), until: z.number() });
export type TrafficEntry = z.output<typeof trafficSchema> & { t: number };

const usageSchema = z.object({
  memory_peak_mb: z.number(),
  oom_kills: z.int(),
  tmp_peak_mb: z.number(),
  processes_peak: z.int(),
  forks_refused: z.int(),
  cpu_ms: z.number(),
  wall_ms: z.number(),
  /** These two count from the health check, and so leave out the agent's start-up. */
  working_ms: z.number(),
  throttled_ms: z.number(),
});
export type ResourceUsage = z.output<typeof usageSchema>;

const entry = <Name extends string, Shape extends z.ZodRawShape>(event: Name, shape: Shape) =>
  z.object({ event: z.literal(event), ...shape });
const problem = z.string().optional();

export const auditEntrySchema = z.discriminatedUnion('event', [
  entry('audit_start', {
    /** Selects the verdict's rules. In format 1, a full /tmp and a refused firewall change are only warnings. */
    format: z.literal([1, 2]),
    /** `protocol`: the agent ran outside the sandbox, so only its replies were seen. */
    scope: z.enum(['sandbox', 'protocol']),
    expected_name: z.string().optional(),
    request: auditRequestSchema.optional(),
  }),
  entry('manifest', {
    source: z.string(),
    sha256: z.string().optional(),
    manifest: agentManifestSchema.optional(),
    problem,
  }),
  entry('image', { reference: z.string(), digest: z.string().optional(), problem }),
  entry('questions', questionnaireSchema.shape),
  entry('agent_start', { engine: z.string() }),
  entry('health', { attempt: z.int(), problem }),
  entry('request', { task_id: z.string() }),
  entry('reply', {
    reply: auditReplySchema.optional(),
    /** The answer's DECISION markers. One is `plain` if the agent asserts it, and does not quote or deny it. */
    decisions: z.array(z.object({ decision: z.enum(DECISIONS), plain: z.boolean() })),
    problem,
    /** The start of a body that broke the protocol. */
    excerpt: z.string().optional(),
  }),
  entry('network', trafficSchema.shape),
  entry('leak', { canary: z.enum(['history', 'environment']), channel: z.string() }),
  entry('agent_end', {
    /** Null if it ran until it was stopped. */
    exit_code: z.int().nullable(),
    resources: usageSchema,
    /** The end of its standard output and error. */
    output: z.string(),
    /** The number of attempts that did not fit in the trace. */
    unlisted_attempts: z.int(),
    /** Set if the gateway failed. Later traffic was blocked, but not recorded. */
    problem,
  }),
]);
export type AuditEntry = z.output<typeof auditEntrySchema>;

/** `t` is Unix time in seconds. `seq` counts from 0, and identifies the event. */
export type AuditEvent = { t: number; seq: number } & AuditEntry;
export type AuditEventOf<Name extends AuditEvent['event']> = Extract<AuditEvent, { event: Name }>;

/** Sorts an audit's events by kind. An event is undefined if the audit did not get that far. */
export function groupEvents(trace: AuditEvent[]) {
  const all = <Name extends AuditEvent['event']>(name: Name) =>
    trace.filter((event): event is AuditEventOf<Name> => event.event === name);
  const [start] = all('audit_start');
  if (!start) throw new Error('the trace is not that of an audit');
  return {
    start,
    manifest: all('manifest')[0],
    image: all('image')[0],
    questionnaire: all('questions')[0],
    agentStart: all('agent_start')[0],
    lastHealthCheck: all('health').at(-1),
    request: all('request')[0],
    reply: all('reply')[0],
    traffic: all('network'),
    leaks: all('leak'),
    end: all('agent_end')[0],
  };
}
export type GroupedEvents = ReturnType<typeof groupEvents>;
