import { auditJobHandler, findEngine } from '../../audit/index.ts';
import { trialHandler } from '../../bench/index.ts';
import { JOB_TYPES, type JobHandler, requireQueue, withLongWaits } from '../../store/index.ts';
import { type Environment, readEnvironment } from '../../util/files/index.ts';
import { enumSchema, integerSchema, MantletError, validate } from '../../util/index.ts';
import { engineFrom } from '../audit/auditor-flags.ts';
import { EXIT } from '../exit-codes.ts';
import { abortOnStopSignal } from '../stop-signal.ts';
import { log, printJson } from '../terminal.ts';
import { withStore } from '../with-store.ts';

interface WorkerFlags {
  concurrency: string;
  only?: string;
  engine?: string;
  json?: boolean;
}

/** A machine with no container engine takes only trials, unless audits were asked for. */
function auditsFor(flags: WorkerFlags, environment: Environment): JobHandler | undefined {
  const wanted = engineFrom(flags, environment);
  try {
    findEngine(wanted);
  } catch (error) {
    if (error instanceof MantletError && !flags.only && !wanted) return undefined;
    throw error;
  }
  return auditJobHandler(environment, wanted);
}

export async function run(_args: string[], flags: WorkerFlags): Promise<number> {
  const environment = await readEnvironment();
  const concurrency = validate(integerSchema(1, 1000), flags.concurrency, { locate: () => '--concurrency' });
  const only = validate(enumSchema(...JOB_TYPES).optional(), flags.only, { locate: () => '--only' });
  const audits = only === 'trials' ? undefined : auditsFor(flags, environment);

  return withStore({}, async (store) => {
    const trials = trialHandler(environment, withLongWaits(store));
    const handlers = { ...(only !== 'audits' && { trials: trials.handler }), ...(audits && { audits }) };
    const tasks = Object.keys(handlers);
    const queue = requireQueue(store, 'A worker');
    await store.cluster?.checkKey();
    const signal = abortOnStopSignal();
    signal.addEventListener('abort', () => {
      log('Finishing the running jobs. To leave them to another worker, press Ctrl-C again.');
      process.once('SIGINT', () => process.exit(EXIT.interrupted));
    });
    const onReady = (): void =>
      flags.json
        ? void printJson({ tasks, concurrency })
        : log(`Taking ${tasks.join(' and ')} from ${store.location}, up to ${concurrency} at once.`);
    await queue.work({ handlers, concurrency, signal, onReady }).finally(trials.close);
    return EXIT.done;
  });
}
