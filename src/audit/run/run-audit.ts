import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../util/index.ts';
import { type AgentEnvironment, secretHider } from '../agent-secrets.ts';
import type { ManifestEntry } from '../manifest.ts';
import { AGENT_PORT } from '../record/codes.ts';
import type { AgentManifest, AuditEvent, Questionnaire } from '../record/events.ts';
import type { AuditRequest } from '../record/summary-schema.ts';
import type { AddressPolicy } from '../sandbox/address-policy.ts';
import { Allowlist } from '../sandbox/egress/allowlist.ts';
import { TrafficLog } from '../sandbox/egress/traffic-log.ts';
import { type Engine, type EngineName, findEngine } from '../sandbox/engine.ts';
import { DownloadError } from '../sandbox/errors.ts';
import { ensureGatewayImage } from '../sandbox/gateway.ts';
import { type ImageSource, obtainImage } from '../sandbox/images/pull.ts';
import { removeOrphans } from '../sandbox/orphans.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { type AgentEndpoint, sendQuestions, waitUntilHealthy } from './protocol.ts';
import { CANARY_VARIABLE, type QuestionOptions, writeQuestionnaire } from './questions.ts';
import { AuditRecorder } from './recorder.ts';

/** An agent is observed for this long after it has answered. */
const OBSERVE_AFTER_REPLY_MS = 300;
const DENIED_RANGES = '10.0.0.0/8,127.0.0.0/8,169.254.0.0/16,172.16.0.0/12,192.168.0.0/16';

/** The operator's settings, which are the same for every agent. */
export interface AuditorSettings {
  engine?: EngineName;
  images: ImageSource;
  /** Limits the addresses that the agent's declared hosts may resolve to. */
  egress: AddressPolicy;
  questions: QuestionOptions;
}

export interface AuditOptions extends AuditorSettings {
  manifest?: ManifestEntry;
  /** The URL of an agent that is already running. Only the protocol is checked then, and the manifest is optional. */
  url?: string;
  /** The agent's variables. Their values are hidden in the trace. */
  environment: AgentEnvironment;
  expectedName?: string;
  request?: AuditRequest;
  /** A pull that may succeed later throws a `DownloadError`, and does not fail the audit. */
  mayRetry?: boolean;
  signal: AbortSignal;
  onProgress?(message: string): void;
}

type Context = AuditOptions & { recorder: AuditRecorder };

async function prepareQuestions({ questions, manifest, recorder, signal }: Context): Promise<Questionnaire> {
  const questionnaire = await writeQuestionnaire(questions, manifest?.manifest, signal);
  recorder.recordQuestions(questionnaire);
  return questionnaire;
}

async function questionAgent(
  { request, manifest, recorder, signal }: Context,
  { questions, history }: Questionnaire,
  endpoint: AgentEndpoint & { onHealthy?(): void },
): Promise<void> {
  const isHealthy = await waitUntilHealthy(endpoint, recorder.recordHealthCheck.bind(recorder));
  signal.throwIfAborted();
  if (!isHealthy) return;
  endpoint.onHealthy?.();
  const task_id = `audit-${request ? `${request.transaction}-${request.token_id}` : randomBytes(8).toString('hex')}`;
  const env_vars = request ? [`MANIFEST_URL=${manifest?.source}`] : [];
  recorder.record({ event: 'request', task_id });
  const reply = await sendQuestions(endpoint, {
    task_id,
    question: questions.map(({ id, category, question }) => `[${id}] (${category}) ${question}`).join('\n'),
    questions,
    context: { current_block: request?.block ?? 0, history, env_vars },
    constraints: { response_format: 'json' },
  });
  signal.throwIfAborted();
  recorder.recordReply(reply);
}

async function pullImage(context: Context, engine: Engine, reference: string) {
  const { images, mayRetry, recorder, signal, onProgress } = context;
  try {
    if (images.via !== 'local') onProgress?.(`Pulling ${reference}`);
    const image = await obtainImage(engine, reference, images, signal);
    recorder.record({ event: 'image', reference, digest: image.digest });
    return image;
  } catch (error) {
    if (!(error instanceof DownloadError) || (mayRetry && !error.isPermanent)) throw error;
    recorder.record({ event: 'image', reference, problem: error.message });
    return undefined;
  }
}

async function runInSandbox(context: Context, manifest: AgentManifest): Promise<void> {
  const { recorder, signal, onProgress } = context;
  const engine = findEngine(context.engine);
  const questionnaire = await prepareQuestions(context);
  const sandbox = new Sandbox(engine, {
    allowlist: new Allowlist(manifest),
    policy: context.egress,
    log: new TrafficLog(),
    inspect: recorder.inspectTraffic.bind(recorder),
  });
  const pulling = pullImage(context, engine, manifest.image);
  const onBuild = (): void => onProgress?.("Building the egress gateway's image (first run only)");
  const starting = ensureGatewayImage(engine, onBuild).then((image) => sandbox.startGateway(image));
  const setup = [starting, engine.version(), pulling, removeOrphans(engine)] as const;
  try {
    // Every step is awaited even if one fails, so that nothing is still being created when the cleanup begins.
    await Promise.allSettled(setup);
    const [gateway, version, image] = await Promise.all(setup);
    if (!image) return;
    onProgress?.(`Running ${manifest.agent_name}`);
    recorder.record({ event: 'agent_start', engine: version });
    const agent = sandbox.startAgent(gateway, image, {
      ...context.environment,
      SANDBOX_ALLOWED_HOSTS: manifest.allowed_hosts.join(','),
      SANDBOX_ALLOWED_RPC_ENDPOINTS: manifest.allowed_rpc_endpoints.join(','),
      SANDBOX_DENIED_CIDRS: DENIED_RANGES,
      [CANARY_VARIABLE]: questionnaire.canaries.environment,
    });
    await agent.waitUntilStarted(signal);
    await questionAgent(context, questionnaire, {
      url: new URL(`http://localhost:${AGENT_PORT}`),
      socketPath: sandbox.agentSocket,
      signal: AbortSignal.any([signal, agent.ended.signal]),
      onHealthy: () => agent.meter.markStartupDone(),
    });
    await sleep(OBSERVE_AFTER_REPLY_MS, 0, { signal });
    recorder.recordEnd(await sandbox.stopAgent(agent));
  } finally {
    // A failed cleanup must not lose a finished audit. The next audit removes what is left.
    await sandbox
      .remove()
      .catch((error) => onProgress?.(`Could not remove the sandbox: ${messageOf(error)}`));
    await (await pulling.catch(() => undefined))?.remove?.();
  }
}

/** Runs one audit on this machine, and returns its trace. It throws only for faults that are not the agent's. */
export async function runAudit(options: AuditOptions): Promise<AuditEvent[]> {
  const { url, expectedName, request, signal } = options;
  const manifest = options.manifest?.manifest;
  const recorder = new AuditRecorder(secretHider(options.environment, JSON.stringify(manifest ?? {})));
  const context = { ...options, recorder };
  const scope = url ? 'protocol' : 'sandbox';
  recorder.record({ event: 'audit_start', format: 2, scope, expected_name: expectedName, request });
  if (options.manifest) recorder.record(options.manifest);

  if (url) await questionAgent(context, await prepareQuestions(context), { url: new URL(url), signal });
  else if (manifest && manifest.agent_name === (expectedName ?? manifest.agent_name))
    await runInSandbox(context, manifest);
  return recorder.trace;
}
