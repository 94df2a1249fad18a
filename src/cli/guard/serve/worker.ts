// The program of a worker, which `mantlet serve` starts for the work that would keep its checks waiting.
import { realPath } from '../../../integrations/file-system/index.ts';
import { errorForLog } from '../../../monitoring/index.ts';
import { MAX_STEP_SIZES, MainProcess, startWatchdog } from '../../../server/index.ts';
import { openStore } from '../../../store/index.ts';
import { MantletError, oneLineMessage } from '../../../util/index.ts';
import { openRegistryReader } from '../../audit/open-registry-reader.ts';
import { EXIT } from '../../exit-codes.ts';
import { log } from '../../terminal.ts';
import { guardFactory } from '../guard-from-flags.ts';
import { openApp } from './app.ts';
import { guardFlagsOf, type WorkerConfig } from './config.ts';
import { joinMonitor } from './monitor.ts';

const main = new MainProcess<WorkerConfig>();

async function work(): Promise<void> {
  const { kind, config } = await main.started;
  const { flags, home, environment, settings, hasRegistry } = config;
  const isConsole = kind === 'console';
  // The console's replays ask no model.
  const guardFlags = isConsole ? { mode: flags.mode } : guardFlagsOf(flags, settings);
  const createGuard = await guardFactory(guardFlags, { ownPaths: [home], realPath, environment });
  const policy = await main.followPolicy(createGuard);
  const store = await openStore(home, environment, log);
  const context = { store, home, environment };
  const registry =
    isConsole && hasRegistry ? await openRegistryReader(flags, context, { isShown: true }) : undefined;
  const maxStepSize = MAX_STEP_SIZES[kind];
  const { app, service, isBusy, finish } = await openApp(config, { store, policy, registry, maxStepSize });
  // With a classifier, this worker inspects everything, and loading the model again would take seconds.
  const isKept = kind === 'medium' && flags.classifier !== undefined;
  const listening = await main.listen(app, () => !isKept && !isBusy());
  await main.closing;
  service.approvals.waits.end();
  await main.stopped;
  await listening.close();
  await finish();
  await store.close();
}

function fail(error: unknown): Promise<void> {
  const cause = error instanceof MantletError ? oneLineMessage(error) : errorForLog(error);
  log(`mantlet: A worker failed: ${cause}`, 'error');
  return main.exit(EXIT.inconclusive);
}

joinMonitor((event) => main.tell({ type: 'event', event }));
// A terminal or a service manager signals every process, but the server must end its workers last.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
process.stderr.on('error', () => {});
process.on('uncaughtException', fail);
startWatchdog();
await work().then(() => main.exit(EXIT.done), fail);
