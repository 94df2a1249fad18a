import { join } from 'node:path';
import { z } from 'zod';
import { auditKey } from '../../../audit/index.ts';
import { auditingWith, runListener, secretsIn } from '../../../audit/registry/index.ts';
import { withLongWaits } from '../../../store/index.ts';
import { isFolder } from '../../../util/files/index.ts';
import { MantletError, plural, whole } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { flagOf, given } from '../../flags.ts';
import { untilStopped } from '../../stop-signal.ts';
import { log, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { type AuditorFlags, auditorFrom } from '../audit-setup.ts';
import { eventLine } from '../render/chain.ts';
import { type ChainFlags, openRegistry, seconds } from './setup.ts';

type Setting = 'maxImage' | 'confirmations' | 'maxBlocks' | 'poll' | 'tries' | 'retryDelay' | 'resendAfter';

interface ListenFlags extends ChainFlags, AuditorFlags, Partial<Record<Setting, string>> {
  secrets?: string;
  allowPrivateSources?: boolean;
  retryAbandoned?: boolean;
  once?: boolean;
}

const milliseconds = seconds.pipe(z.number().positive().max(86_400)).transform((each) => each * 1000);

export async function run(_args: string[], flags: ListenFlags): Promise<number> {
  const setting = <Value>(key: Setting, schema: z.ZodType<Value>, usual?: string): Value =>
    given(flagOf(key), schema, flags[key] ?? usual);
  if (flags.secrets !== undefined && !isFolder(flags.secrets))
    throw new MantletError(`--secrets: ${flags.secrets} is not a folder.`);
  const { registry, node, environment, signer } = await openRegistry(flags);
  const { engine, egress, examiner } = await auditorFrom(flags, environment);
  const sources = { ...egress, allowPrivate: flags.allowPrivateSources };
  const images = { via: 'relay', reach: sources, megabytes: setting('maxImage', whole(1, 1e6)) } as const;
  const settings = {
    confirmations: setting('confirmations', whole(0, 10_000), node.isDev ? '0' : '12'),
    maxBlocks: setting('maxBlocks', whole(1, 1e9)),
    tries: setting('tries', whole(1, 100)),
    poll: setting('poll', milliseconds, node.isDev ? '0.5s' : '5s'),
    retryDelay: setting('retryDelay', milliseconds),
    resendAfter: setting('resendAfter', milliseconds),
  };
  const account = await signer('operator');
  const signal = untilStopped();

  const abandoned = await withStore({}, async (opened, home) => {
    const store = withLongWaits(opened);
    const environmentOf = secretsIn(flags.secrets ?? join(home, 'secrets'));
    const key = await auditKey(home, flags.key);
    return runListener({
      ...settings,
      store,
      registry,
      account,
      signal,
      retryAbandoned: flags.retryAbandoned,
      once: flags.once ? { outages: 5 } : undefined,
      auditing: auditingWith({
        store,
        home,
        key,
        sources,
        sandbox: { engine, egress, images },
        environmentOf,
        examiner,
        placement: { local: flags.local, queue: flags.queue, log },
        signal,
      }),
      onEvent: (event) => (flags.json ? void printJson(event) : log(eventLine(event))),
    });
  });
  if (abandoned.length > 0)
    log(
      `Abandoned: ${plural(abandoned.length, 'request')}. Mend the cause, and start again with --retry-abandoned.`,
    );
  if (!flags.once) return EXIT.done;
  return signal.aborted ? EXIT.interrupted : abandoned.length > 0 ? EXIT.inconclusive : EXIT.done;
}
