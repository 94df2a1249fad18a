import { addressOf } from '../models/index.ts';
import { type Handler, type Placement, queueFor, type Store } from '../store/index.ts';
import type { Environment } from '../util/files/index.ts';
import { auditsIn, type StoredAudit } from './record/audit-store.ts';
import type { AuditEvent } from './record/audit-trace.ts';
import { openQuestionWriter } from './run/questions.ts';
import { type AuditOptions, playAudit, type SandboxOptions } from './run/run-audit.ts';
import type { ImageSource } from './sandbox/images/pull.ts';
import type { Reach } from './sandbox/address-policy.ts';
import { OWN_OUTAGE, SandboxError } from './sandbox/errors.ts';
import { factsOf } from './verdict/group-events.ts';
import { reportOf } from './verdict/report.ts';

// A worker plays an audit and sends back its trace. The verdict and the signature are the sender's, so the machine
// that runs a stranger's code needs neither the signing key nor the operator's.

type SentReach = Pick<Reach, 'allowPrivate'> & { pins: [string, { address: string; port?: number }][] };

interface AuditOrder extends Pick<AuditOptions, 'manifest' | 'expectedName' | 'request'> {
  sandbox: Pick<SandboxOptions, 'engine' | 'environment' | 'mayRetry'>;
  egress: SentReach;
  images: { via: 'local' | 'engine' } | { via: 'relay'; reach: SentReach; megabytes: number };
  exam: { count: number; seed: number; model?: string; baseUrl?: string };
}

const sent = ({ allowPrivate, pins = new Map() }: Reach): SentReach => ({ allowPrivate, pins: [...pins] });
const received = ({ allowPrivate, pins }: SentReach): Reach => ({ allowPrivate, pins: new Map(pins) });

function orderOf(
  { manifest, expectedName, request, examiner: { count, seed, model } }: AuditOptions,
  { egress, images, ...sandbox }: SandboxOptions,
): AuditOrder {
  return {
    manifest,
    expectedName,
    request,
    sandbox,
    egress: sent(egress),
    images: images.via === 'relay' ? { ...images, reach: sent(images.reach) } : images,
    exam: { count, seed, model: model?.id, baseUrl: model?.baseUrl },
  };
}

/** Throws if the result may be this machine's fault, since the agent must not be blamed for that. */
function checkConclusive(trace: AuditEvent[]): void {
  const { status, reasons, network } = reportOf(trace);
  // An agent whose traffic was only partly seen cannot pass or fail, but a violation that was seen still counts.
  const problem = factsOf(trace).end?.problem;
  if (problem && status !== 'Slashed')
    throw new SandboxError(`The agent's traffic was not all seen. ${problem}`);
  const missed = network.find(
    ({ outcome, detail = '' }) => outcome === 'unreachable' && OWN_OUTAGE.test(detail),
  );
  if (missed && reasons.join() === 'FAILURE_ADMITTED')
    throw new SandboxError(`The agent failed, but this machine could not reach ${missed.host} for it.`, {
      hint: "Check this machine's network.",
    });
}

export async function storeAudit(store: Store, id: string, trace: AuditEvent[]): Promise<StoredAudit> {
  checkConclusive(trace);
  return auditsIn(store).add(id, trace);
}

/** Plays an audit here, or has a worker play it. */
export async function placeAudit(
  store: Store,
  placement: Placement,
  options: AuditOptions,
): Promise<AuditEvent[]> {
  const { where, manifest, examiner, signal } = options;
  if (where instanceof URL) return playAudit(options);
  const image = manifest?.manifest?.image ?? '';
  const queue = await queueFor(store, 'audits', placement, {
    files: where.images.via === 'local' ? [`the image ${image}`] : [],
    addresses: [
      `http://${image.split('/')[0]}`,
      examiner.model && addressOf(examiner.model.id, { ...examiner.model, environment: {} }),
      ...[...(where.egress.pins?.values() ?? [])].map(({ address }) => `http://${address}`),
    ],
  });
  return queue
    ? ((await queue.ask('audits', orderOf(options, where), signal)) as AuditEvent[])
    : playAudit(options);
}

/** `engine` is the worker's, for an order that names none. */
export function auditHandler(environment: Environment, engine: SandboxOptions['engine']): Handler {
  return async (order, signal) => {
    const { sandbox, egress, images, exam, ...about } = order as AuditOrder;
    const { count, seed, model, baseUrl } = exam;
    const source: ImageSource =
      images.via === 'relay' ? { ...images, reach: received(images.reach) } : images;
    return playAudit({
      ...about,
      where: { engine, ...sandbox, egress: received(egress), images: source },
      examiner: {
        count,
        seed,
        model: model
          ? await openQuestionWriter(model, { baseUrl, environment, senderAddresses: {} })
          : undefined,
      },
      signal,
    });
  };
}
