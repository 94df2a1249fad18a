import { join } from 'node:path';
import { z } from 'zod';
import { auditKey } from '../../../audit/index.ts';
import { readAgentSecrets, runListener } from '../../../audit/registry/index.ts';
import { withLongWaits } from '../../../store/index.ts';
import { isFolder } from '../../../util/files/index.ts';
import { integerSchema, MantletError, plural } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { flagForSetting, validateFlag } from '../../flags.ts';
import { abortOnStopSignal } from '../../stop-signal.ts';
import { log, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { type AuditorFlags, auditorSettingsFrom } from '../auditor-flags.ts';
import { renderListenerEvent } from './render.ts';
import { type ChainFlags, chainDurationSchema, openRegistry } from './setup.ts';

type Setting = 'maxImage' | 'confirmations' | 'maxBlocks' | 'poll' | 'tries' | 'retryDelay' | 'resendAfter';

interface ListenFlags extends ChainFlags, AuditorFlags, Partial<Record<Setting, string>> {
  secrets?: string;
  allowPrivateSources?: boolean;
  retryAbandoned?: boolean;
  once?: boolean;
}

const milliseconds = chainDurationSchema
  .pipe(z.number().positive().max(86_400))
  .transform((time) => time * 1000);

export async function run(_args: string[], flags: ListenFlags): Promise<number> {
  const flag = (key: Setting, schema: z.ZodType<number>, fallback?: string): number =>
    validateFlag(flagForSetting(key), schema, flags[key] ?? fallback);
  if (flags.secrets !== undefined && !isFolder(flags.secrets))
    throw new MantletError(`--secrets: ${flags.secrets} is not a folder.`);
  const { registry, node, environment, signer } = await openRegistry(flags);
  const settings = await auditorSettingsFrom(flags, environment);
  const sources = { ...settings.egress, allowPrivate: flags.allowPrivateSources };
  const maxMegabytes = flag('maxImage', integerSchema(1, 1e6));
  const options = {
    registry,
    sources,
    settings: { ...settings, images: { via: 'relay', policy: sources, maxMegabytes } as const },
    placement: { local: flags.local, queue: flags.queue, log },
    confirmations: flag('confirmations', integerSchema(0, 10_000), node.isDev ? '0' : '12'),
    maxBlocks: flag('maxBlocks', integerSchema(1, 1e9)),
    tries: flag('tries', integerSchema(1, 100)),
    pollMs: flag('poll', milliseconds, node.isDev ? '0.5s' : '5s'),
    retryDelayMs: flag('retryDelay', milliseconds),
    resendAfterMs: flag('resendAfter', milliseconds),
    retryAbandoned: flags.retryAbandoned,
    once: flags.once,
    account: await signer('operator'),
    signal: abortOnStopSignal(),
  };

  const { length: abandoned } = await withStore({}, async (store, home) =>
    runListener({
      ...options,
      store: withLongWaits(store),
      home,
      key: await auditKey(home, flags.key),
      environmentOf: (...agent) => readAgentSecrets(flags.secrets ?? join(home, 'secrets'), ...agent),
      onEvent: (event) => (flags.json ? void printJson(event) : log(renderListenerEvent(event))),
    }),
  );
  if (abandoned > 0)
    log(`Abandoned ${plural(abandoned, 'request')}. Fix the cause, and use --retry-abandoned.`);
  if (!flags.once) return EXIT.done;
  return options.signal.aborted ? EXIT.interrupted : abandoned > 0 ? EXIT.inconclusive : EXIT.done;
}
