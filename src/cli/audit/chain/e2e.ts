import {
  auditKey,
  environmentFromFlags,
  findEngine,
  manifestIn,
  withStarterImage,
} from '../../../audit/index.ts';
import { rehearse } from '../../../audit/registry/index.ts';
import { nameOf, readBytes, readEnvironment } from '../../../util/files/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { orInterrupted, untilStopped } from '../../stop-signal.ts';
import { log, print, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { type AuditorFlags, auditorFrom } from '../audit-setup.ts';
import { eventLine, renderRecord } from '../render/chain.ts';

interface RehearsalFlags extends AuditorFlags {
  env?: string[];
  pull: boolean;
  json?: boolean;
}

export async function run([file]: string[], flags: RehearsalFlags): Promise<number> {
  const own = await readEnvironment();
  const { engine, egress, examiner } = await auditorFrom(flags, own);
  const environment = environmentFromFlags(flags.env ?? [], own);
  const sandbox = {
    engine,
    egress,
    images: { via: flags.pull && file !== undefined ? 'engine' : 'local' },
  } as const;
  const signal = untilStopped();

  const play = (manifest: Buffer): Promise<number> =>
    withStore({}, async (store, home) => {
      const result = await rehearse({
        store,
        home,
        sandbox,
        examiner,
        signal,
        manifest,
        key: await auditKey(home, flags.key),
        name: manifestIn(nameOf(file ?? ''), manifest).manifest?.agent_name ?? 'agent',
        environmentOf: async () => environment,
        onEvent: (event) => log(eventLine(event)),
      });
      if (flags.json) await printJson(result);
      else await print(...renderRecord(result), `The report: mantlet report ${result.runId}`);
      return result.status === 'Passed' && result.matchesChain ? EXIT.done : EXIT.finding;
    });
  return orInterrupted(
    signal,
    file === undefined ? withStarterImage(findEngine(engine), play) : play(await readBytes(file, 1)),
  );
}
