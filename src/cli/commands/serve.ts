import { once } from 'node:events';
import { join } from 'node:path';
import { SERVE_DEFAULTS, serveSettingsSchema } from '../../core/live-settings.ts';
import { readEnvironment } from '../../input/environment.ts';
import { BackgroundRuns } from '../../runs/background-runs.ts';
import { listen } from '../../server/listen.ts';
import { secretFile } from '../../store/secret-file.ts';
import { EXIT } from '../exit-codes.ts';
import { type GuardFlags, guardFromFlags } from '../guard-from-flags.ts';
import { type HomeFlag, homeFrom, openDesk, readSection, secretFrom, withStore } from '../live-setup.ts';
import { log, printJson } from '../render/terminal.ts';
import { readSettings } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

type Flags = GuardFlags & HomeFlag & { untilStdinCloses?: boolean };

export async function run(_args: string[], flags: Flags): Promise<number> {
  const environment = await readEnvironment();
  const settings = {
    ...SERVE_DEFAULTS,
    ...(await readSection('serve', serveSettingsSchema, flags, environment)),
  };
  const guard = await guardFromFlags(flags, { ownPaths: [homeFrom(flags, environment)] });
  const token = secretFrom(environment, 'MANTLET_TOKEN', 16);
  const givenSecret = secretFrom(environment, 'MANTLET_APPROVER_SECRET', 16);

  return withStore(flags, async (store, home) => {
    const desk = openDesk(guard, store, home, environment);
    await desk.keepFor(settings.keepDays);
    const approverSecret = givenSecret ?? secretFile(home, 'approver.secret');
    const stopped = Promise.race([
      stopSignal(),
      ...(flags.untilStdinCloses ? [once(process.stdin.resume(), 'end')] : []),
    ]);
    const runs = new BackgroundRuns({ store, home, environment, log });
    const { policy } = (await readSettings([], { config: flags.config }, environment)).guard;
    const { url, close } = await listen({
      desk,
      settings,
      token,
      approverSecret,
      store,
      home,
      environment,
      runs,
      policy,
    });

    if (flags.json) await printJson({ url });
    else {
      log(`Mantlet is listening on ${url}, in ${guard.mode} mode.`);
      log(`  API       ${url}/api/v1/openapi.json`);
      if (settings.upstream) log(`  Gateway   ${url}/v1, to ${new URL(settings.upstream).origin}`);
      log(
        `  Approve   mantlet approvals, or the API with ${givenSecret ? 'MANTLET_APPROVER_SECRET' : join(home, 'approver.secret')}`,
      );
    }
    await stopped;
    process.stdin.destroy();
    await close();
    await runs.stopAll();
    await desk.journal.flush();
    return EXIT.done;
  });
}
