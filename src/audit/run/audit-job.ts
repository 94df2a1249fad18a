import { modelAddress } from '../../models/index.ts';
import { chooseQueue, type JobHandler, type PlacementOptions, type Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { auditsIn } from '../record/audit-store.ts';
import { type AuditEvent, groupEvents } from '../record/events.ts';
import type { EngineName } from '../sandbox/engine.ts';
import { LOCAL_OUTAGE, SandboxError } from '../sandbox/errors.ts';
import { reportOf } from '../verdict/report.ts';
import { openQuestionModel } from './questions.ts';
import { type AuditOptions, runAudit } from './run-audit.ts';

// A worker runs an audit and returns its trace. The sender computes the verdict and signs it, so the machine that
// runs untrusted code needs neither the signing key nor the operator's key.

/** `engine` is the worker's own, and is used if the job names none. */
export function auditJobHandler(environment: Environment, engine?: EngineName): JobHandler {
  return async (job, signal) => {
    const { questions, ...options } = job as AuditOptions;
    // A job is JSON, so the model arrives as its id and address, and is opened here with the worker's keys.
    const server = { baseUrl: questions.model?.baseUrl, environment, senderAddresses: {} };
    const model = questions.model && (await openQuestionModel(questions.model.id, server));
    return runAudit({ engine, ...options, questions: { ...questions, model }, signal });
  };
}

async function runHereOrOnWorker(store: Store, placement: PlacementOptions, options: AuditOptions) {
  const { signal, ...job } = options;
  const { model } = job.questions;
  const image = job.manifest?.manifest?.image ?? '';
  const files = job.images.via === 'local' ? [`the image ${image}`] : [];
  const addresses = [
    `http://${image.split('/')[0]}`,
    model && modelAddress(model.id, { ...model, environment: {} }),
    ...(job.egress.overrides ?? []).map(({ address }) => `http://${address}`),
  ];
  const queue = job.url ? undefined : await chooseQueue(store, 'audits', placement, { files, addresses });
  return queue ? ((await queue.run('audits', job, signal)) as AuditEvent[]) : runAudit(options);
}

/** Throws if the result may be this machine's fault, since the agent must not be blamed for that. */
function checkConclusive(trace: AuditEvent[]): void {
  const { status, reasons, network } = reportOf(trace);
  // An agent whose traffic was only partly recorded cannot pass or fail, but a violation that was seen still counts.
  const problem = groupEvents(trace).end?.problem;
  if (problem && status !== 'Slashed')
    throw new SandboxError(`The agent's traffic was not all recorded. ${problem}`);
  const missed = network.find(
    (entry) => entry.outcome === 'unreachable' && LOCAL_OUTAGE.test(entry.detail ?? ''),
  );
  if (missed && reasons.join() === 'FAILURE_ADMITTED')
    throw new SandboxError(`The agent failed, but this machine could not reach ${missed.host} for it.`, {
      hint: "Check this machine's network.",
    });
}

/** Runs an audit, here or on a worker, and stores it under `id`. */
export async function performAudit(
  store: Store,
  id: string,
  placement: PlacementOptions,
  options: AuditOptions,
) {
  const trace = await runHereOrOnWorker(store, placement, options);
  checkConclusive(trace);
  return auditsIn(store).add(id, trace);
}
