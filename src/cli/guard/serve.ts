import { once } from 'node:events';
import { basename, join } from 'node:path';
import type { ServeSettings } from '../../config/index.ts';
import { realPath } from '../../integrations/file-system/index.ts';
import {
  BackgroundRuns,
  browserUrl,
  consoleLink,
  createApp,
  createPublicApp,
  type Listening,
  listenOn,
  RunReader,
} from '../../server/index.ts';
import { type Retention, takeWebhookTarget, WebhookSender } from '../../sessions/index.ts';
import { readKey } from '../../signing/index.ts';
import { type StoreContext, secretFile, secretFrom } from '../../store/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { distinct, MantletError, plural } from '../../util/index.ts';
import type { ChainFlags } from '../audit/chain/setup.ts';
import { openRegistryReader } from '../audit/open-registry-reader.ts';
import { findAuditId } from '../audit/stored-audits.ts';
import { EXIT } from '../exit-codes.ts';
import { readThresholds } from '../gate/gate-runs.ts';
import { downloadOptionsOf, readRunSettings } from '../settings.ts';
import { waitForStopSignal } from '../stop-signal.ts';
import { isLogJson, log, PROGRAM, printJson } from '../terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';
import { AGENT_JUDGE, type GuardFlags, policyFromFlags } from './guard-from-flags.ts';
import { readServeSettings, sessionServiceFor } from './live-setup.ts';
import { exitSoon, startServeMonitor } from './serve-monitor.ts';

interface Flags extends GuardFlags, HomeFlag, ChainFlags {
  public?: boolean;
  publish?: string[];
  upstream?: string;
  thresholds?: string;
  evidenceKey?: string;
  keepAll?: boolean;
  untilStdinCloses?: boolean;
}

type ServeContext = StoreContext & { settings: ServeSettings };
type Serving = Listening & { banner: string[]; reload?(): void };

async function servePublic(flags: Flags, context: ServeContext): Promise<Serving> {
  const { settings } = context;
  if (flags.upstream !== undefined)
    throw new MantletError('A public server has no gateway.', { hint: 'Leave out --public or --upstream.' });
  const registry = await openRegistryReader(flags, context);
  const ids = await Promise.all((flags.publish ?? []).map((name) => findAuditId(context.store, name)));
  // An id starts with its time, so this puts the newest first.
  const published = distinct(ids).sort().reverse();
  const app = createPublicApp({ ...context, registry, published, log }, settings);
  const { url, close } = await listenOn(app, settings);
  const shown = [
    ...(registry ? ["the registry's agents"] : []),
    ...(published.length > 0 ? [plural(published.length, 'local audit')] : []),
  ].join(' and ');
  const banner = shown
    ? `Mantlet is showing ${shown} on ${url}, to anyone who can reach it.`
    : `Mantlet is listening on ${url}, with nothing to show. Give --rpc-url and --registry, or --publish RUN.`;
  return { url, close, banner: [banner] };
}

/** The link can approve calls, so it is never written to a log. */
function consoleLines(url: string, secret: string, flags: Flags): string[] {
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

async function serveAll(flags: Flags, context: ServeContext): Promise<Serving> {
  const { store, home, environment, settings } = context;
  const isAgentJudge = flags.judge === AGENT_JUDGE && settings.upstream !== undefined;
  const guardFlags = isAgentJudge ? { ...flags, judge: undefined } : flags;
  const policy = await policyFromFlags(guardFlags, { ownPaths: [home], realPath });
  const target = takeWebhookTarget(environment);
  const token = secretFrom(environment, 'MANTLET_TOKEN', 16);
  const givenSecret = secretFrom(environment, 'MANTLET_APPROVER_SECRET', 16);
  const approverSecret = givenSecret ?? secretFile(home, 'approver.secret');
  await store.cluster?.checkKey();
  const retention: Retention = { channels: ['api', 'gateway'], days: settings.keepDays };
  const service = await sessionServiceFor(policy, context, flags.keepAll ? undefined : retention);
  const webhooks = target && (await WebhookSender.open(service, store, target, settings.webhookEvents));
  const runs = new BackgroundRuns({ store, home, environment, log });
  const project = await readRunSettings([], { config: flags.config }, environment);
  const monitor = await startServeMonitor(environment);
  const app = createApp({
    ...context,
    monitor,
    service,
    isAgentJudge,
    token,
    approverSecret,
    runs,
    reader: new RunReader(store),
    bench: {
      settings: project.experiment,
      policy: project.guard.policy,
      policyFile: project.guard.foundConfig ?? (flags.config && basename(flags.config)),
      downloads: { ...downloadOptionsOf(environment), home },
    },
    thresholds: await readThresholds(flags.thresholds),
    evidenceKey: flags.evidenceKey === undefined ? undefined : await readKey(flags.evidenceKey, 'private'),
    registry: await openRegistryReader(flags, context),
  });
  const { url, close } = await listenOn(app, settings);
  const local = browserUrl(url);
  webhooks?.start(settings.consoleUrl ?? local);
  return {
    url,
    reload: () => void policy.reload(),
    banner: [
      `Mantlet is listening on ${url}, in ${policy.guard.mode} mode.`,
      ...consoleLines(local, approverSecret, flags),
      `  API       ${local}/api/v1/openapi.json`,
      ...(settings.upstream ? [`  Gateway   ${local}/v1, to ${new URL(settings.upstream).origin}`] : []),
      ...(webhooks ? [`  Webhook   ${settings.webhookEvents.join(', ')}, to MANTLET_WEBHOOK_URL`] : []),
      `  Approve   in the console, with mantlet approvals, or with ${givenSecret ? 'MANTLET_APPROVER_SECRET' : join(home, 'approver.secret')}`,
    ],
    async close() {
      service.approvals.waits.end();
      await Promise.all([close(), webhooks?.stop()]);
      await runs.stopAll();
      await service.journal.flush();
      await monitor.stop();
    },
  };
}

export async function run(_args: string[], flags: Flags): Promise<number> {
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
