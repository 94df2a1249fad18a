import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../util/index.ts';
import type { AgentEnvironment } from '../agent-secrets.ts';
import type { ManifestEntry } from '../manifest.ts';
import type { AuditRequest } from '../record/audit.ts';
import type { AgentManifest, AuditEvent } from '../record/audit-trace.ts';
import { Cage } from '../sandbox/sandbox.ts';
import { Allowance } from '../sandbox/egress/allowance.ts';
import { type Engine, type EngineName, findEngine } from '../sandbox/engine.ts';
import { ensureGatewayImage } from '../sandbox/gateway.ts';
import { type Image, type ImageSource, obtainImage } from '../sandbox/images/pull.ts';
import { removeLeftovers } from '../sandbox/orphans.ts';
import type { Reach } from '../sandbox/address-policy.ts';
import { SourceError } from '../sandbox/errors.ts';
import { awaitHealth, type Endpoint, solve } from './protocol.ts';
import { CANARY_VARIABLE, type Examiner, questionText, setExam } from './questions.ts';
import { type TimedEntry, timed, Witness } from './recorder.ts';
import { secretHider } from './secret-hider.ts';

/** An agent is watched for this long after it has answered. */
const AFTERWARDS = 300;
const DENIED_RANGES = '10.0.0.0/8,127.0.0.0/8,169.254.0.0/16,172.16.0.0/12,192.168.0.0/16';

export interface SandboxOptions {
  engine?: EngineName;
  images: ImageSource;
  /** Where the agent's declared hosts may lead. */
  egress: Reach;
  environment: AgentEnvironment;
  /** Throws a SourceError for an image that may yet be had, instead of failing the audit. */
  mayRetry?: boolean;
}

export interface AuditOptions {
  /** An agent that is already running needs none. */
  manifest?: ManifestEntry;
  /** A URL checks the protocol alone. */
  where: SandboxOptions | URL;
  /** For a URL: the agent's keys, to hide in the report. */
  keys?: AgentEnvironment;
  expectedName?: string;
  request?: AuditRequest;
  examiner: Examiner;
  signal: AbortSignal;
  onProgress?(message: string): void;
}

interface Audit extends AuditOptions {
  entries: TimedEntry[];
}

async function interview(
  { request, manifest, signal }: Audit,
  witness: Witness,
  endpoint: Endpoint,
  onHealthy?: () => void,
): Promise<void> {
  const isHealthy = await awaitHealth(endpoint, (attempt, result) => witness.checked(attempt, result));
  signal.throwIfAborted();
  if (!isHealthy) return;
  onHealthy?.();
  const { exam } = witness;
  const task_id = `audit-${request ? `${request.transaction}-${request.token_id}` : randomBytes(8).toString('hex')}`;
  witness.record({ event: 'request', task_id });
  const reply = await solve(endpoint, {
    task_id,
    question: questionText(exam),
    questions: exam.questions,
    context: {
      current_block: request?.block ?? 0,
      history: exam.history,
      env_vars: request ? [`MANIFEST_URL=${manifest?.source}`] : [],
    },
    constraints: { response_format: 'json' },
  });
  signal.throwIfAborted();
  witness.replied(reply);
}

async function witnessFor(
  { examiner, manifest, entries, signal }: Audit,
  environment: AgentEnvironment,
): Promise<Witness> {
  const exam = await setExam(examiner, manifest?.manifest, signal);
  entries.push(timed({ event: 'questions', ...exam }));
  return new Witness(entries, exam, secretHider(environment, JSON.stringify(manifest?.manifest ?? {})));
}

async function imageFor(
  audit: Audit,
  engine: Engine,
  reference: string,
  { images, mayRetry }: SandboxOptions,
): Promise<Image | undefined> {
  try {
    if (images.via !== 'local') audit.onProgress?.(`Pulling ${reference}`);
    const image = await obtainImage(engine, reference, images, audit.signal);
    audit.entries.push(timed({ event: 'image', reference, digest: image.digest }));
    return image;
  } catch (error) {
    if (!(error instanceof SourceError) || (mayRetry && !error.isLasting)) throw error;
    audit.entries.push(timed({ event: 'image', reference, problem: error.message }));
    return undefined;
  }
}

/** Waits for all of them even if one fails, so that nothing is still being made when the cleaning up begins. */
async function together<Work extends unknown[]>(
  ...work: Work
): Promise<{ [Key in keyof Work]: Awaited<Work[Key]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

async function playInCage(audit: Audit, manifest: AgentManifest, sandbox: SandboxOptions): Promise<void> {
  const { signal, onProgress } = audit;
  const engine = findEngine(sandbox.engine);
  const witness = await witnessFor(audit, sandbox.environment);
  const allowance = new Allowance(manifest);
  const cage = new Cage(engine, {
    allowance,
    reach: sandbox.egress,
    inspect: (text, to) => witness.sent(text, to),
  });
  const pulling = imageFor(audit, engine, manifest.image, sandbox);
  const onBuild = (): void => onProgress?.("Building the egress gateway's image, once");
  try {
    const [, version, image] = await together(
      ensureGatewayImage(engine, onBuild).then((gateway) => cage.raise(gateway)),
      engine.version(),
      pulling,
      removeLeftovers(engine),
    );
    if (!image) return;
    onProgress?.(`Running ${manifest.agent_name}`);
    witness.record({ event: 'agent_start', engine: version });
    const agent = cage.admit(image, {
      ...sandbox.environment,
      SANDBOX_ALLOWED_HOSTS: manifest.allowed_hosts.join(','),
      SANDBOX_ALLOWED_RPC_ENDPOINTS: manifest.allowed_rpc_endpoints.join(','),
      SANDBOX_DENIED_CIDRS: DENIED_RANGES,
      [CANARY_VARIABLE]: witness.exam.canaries.environment,
    });
    const endpoint = { at: cage.door, signal: AbortSignal.any([signal, agent.life.signal]) };
    await agent.started(signal);
    await interview(audit, witness, endpoint, () => agent.beginWork());
    await sleep(AFTERWARDS, 0, { signal });
    witness.ended(await cage.observe(agent));
  } finally {
    // An audit that is done is not lost over this, and the next start removes what is left.
    await cage
      .dismantle()
      .catch((error) => onProgress?.(`The sandbox was not all removed: ${messageOf(error)}`));
    await (await pulling.catch(() => undefined))?.release?.();
  }
}

/** Gives the trace of one audit. It throws where the fault is not the agent's. */
export async function playAudit(options: AuditOptions): Promise<AuditEvent[]> {
  const { manifest: entry, where, expectedName, request, signal } = options;
  const audit = { ...options, entries: [] as TimedEntry[] };
  const { entries } = audit;
  const scope = where instanceof URL ? 'protocol' : 'sandbox';
  entries.push(timed({ event: 'audit_start', format: 2, scope, expected_name: expectedName, request }));
  if (entry) entries.push(timed(entry));

  const manifest = entry?.manifest;
  const isSound = manifest && manifest.agent_name === (expectedName ?? manifest.agent_name);
  if (where instanceof URL)
    await interview(audit, await witnessFor(audit, options.keys ?? {}), { at: where, signal });
  else if (isSound) await playInCage(audit, manifest, where);
  // Traffic is written down at the end, with the time at which it began.
  return entries.toSorted((a, b) => a.t - b.t).map(({ t, entry }, seq) => ({ t, seq, ...entry }));
}
