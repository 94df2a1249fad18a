import { once } from 'node:events';
import { join } from 'node:path';
import { realPath } from '../../../integrations/file-system/index.ts';
import { browserUrl, consoleLink, listenOn, MAX_STEP_SIZES, WorkerPool } from '../../../server/index.ts';
import { takeWebhookTarget, WebhookSender } from '../../../sessions/index.ts';
import { readEnvironment } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { openRegistryReader } from '../../audit/open-registry-reader.ts';
import { EXIT } from '../../exit-codes.ts';
import { waitForStopSignal } from '../../stop-signal.ts';
import { isLogJson, log, PROGRAM, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { policyFromFlags } from '../guard-from-flags.ts';
import { logAsMantlet, readServeSettings } from '../live-setup.ts';
import { openApp } from './app.ts';
import {
  guardFlagsOf,
  readServerConfig,
  type ServeContext,
  type ServeFlags,
  type ServerConfig,
  type Serving,
  type WorkerConfig,
} from './config.ts';
import { exitSoon, relayStandardError, startServeMonitor } from './monitor.ts';
import { servePublic } from './public.ts';

/** A worker that is idle for this long ends, or sooner if its sessions have. */
const WORKER_IDLE_MINUTES = 5;

/** The link can approve calls, so it is never written to a log. */
function consoleLines(url: string, secret: string, flags: ServeFlags): string[] {
  if (process.stderr.isTTY && !isLogJson())
    return [
      `  Console   ${consoleLink(url, secret)}`,
      '            This link can approve calls for a day, so keep it from your agents.',
    ];
  const home = flags.home === undefined ? '' : ` --home ${JSON.stringify(flags.home)}`;
  return [
    `  Console   ${url}/`,
    `            For a link that signs you in, run: ${PROGRAM} console --url ${url}${home}`,
  ];
}

function bannerFor(
  url: string,
  config: ServerConfig,
  { mode, hasWebhook }: { mode: string; hasWebhook: boolean },
): string[] {
  const { flags, home, environment, settings, approverSecret } = config;
  const local = browserUrl(url);
  const secret = environment.MANTLET_APPROVER_SECRET
    ? 'MANTLET_APPROVER_SECRET'
    : join(home, 'approver.secret');
  return [
    `Mantlet is listening on ${url}, in ${mode} mode.`,
    ...consoleLines(local, approverSecret, flags),
    `  API       ${local}/api/v1/openapi.json`,
    ...(settings.upstream ? [`  Gateway   ${local}/v1, to ${new URL(settings.upstream).origin}`] : []),
    ...(hasWebhook ? [`  Webhook   ${settings.webhookEvents.join(', ')}, to MANTLET_WEBHOOK_URL`] : []),
    `  Approve   in the console, with mantlet approvals, or with ${secret}`,
  ];
}

async function serveAll(flags: ServeFlags, context: ServeContext): Promise<Serving> {
  const { store, home, environment, settings } = context;
  const policy = await policyFromFlags(guardFlagsOf(flags, settings), { ownPaths: [home], realPath });
  const target = takeWebhookTarget(environment);
  const config = await readServerConfig(flags, context);
  await store.cluster?.checkKey();
  const registry = await openRegistryReader(flags, context);
  const monitor = await startServeMonitor(environment);
  const workers = new WorkerPool({
    config: { ...config, hasRegistry: registry !== undefined } satisfies WorkerConfig,
    policy,
    idleMs: Math.min(WORKER_IDLE_MINUTES, settings.sessionMinutes) * 60_000,
    log: logAsMantlet,
    onEvent: monitor.record,
    onStandardError: relayStandardError,
  });
  const parts = { store, policy, registry, maxStepSize: MAX_STEP_SIZES.main, workers, monitor };
  const { app, service, finish } = await openApp(config, parts);
  const webhooks = target && (await WebhookSender.open(service, store, target, settings.webhookEvents));
  const { url, close } = await listenOn(app, settings);
  webhooks?.start(settings.consoleUrl ?? browserUrl(url));
  return {
    url,
    reload: () => void policy.reload(),
    banner: bannerFor(url, config, { mode: policy.guard.mode, hasWebhook: Boolean(webhooks) }),
    async close() {
      service.approvals.waits.end();
      workers.announceClosing();
      await Promise.all([close(), webhooks?.stop()]);
      await Promise.all([workers.stop(), finish()]);
      await monitor.stop();
    },
  };
}

export async function run(_args: string[], flags: ServeFlags): Promise<number> {
  if (flags.publish && !flags.public)
    throw new MantletError('--publish is for a public server.', { hint: 'Add --public.' });
  const environment = await readEnvironment();
  const settings = await readServeSettings(flags, environment);
  return withStore(flags, async (store, home) => {
    const serve = flags.public ? servePublic : serveAll;
    const { url, close, banner, reload } = await serve(flags, { store, home, environment, settings });
    const stopped = Promise.race([
      waitForStopSignal({ reload }),
      ...(flags.untilStdinCloses ? [once(process.stdin.resume(), 'end')] : []),
    ]);
    if (flags.json) await printJson({ url });
    else for (const line of banner) log(line, 'info');
    await stopped;
    process.stdin.destroy();
    await close();
    return EXIT.done;
  }).finally(exitSoon);
}
