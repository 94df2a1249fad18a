import {
  auditKey,
  environmentFromFlags,
  findEngine,
  parseManifest,
  withStarterImage,
} from '../../../audit/index.ts';
import { runEndToEnd } from '../../../audit/registry/index.ts';
import { inputName, readBytes, readEnvironment } from '../../../util/files/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { abortOnStopSignal, orInterrupted } from '../../stop-signal.ts';
import { log, print, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { type AuditorFlags, auditorSettingsFrom } from '../auditor-flags.ts';
import { renderChainAudit, renderListenerEvent } from './render.ts';

export async function run([file]: string[], flags: AuditorFlags & { env?: string[]; pull: boolean }) {
  const environment = await readEnvironment();
  const images = { via: flags.pull && file !== undefined ? 'engine' : 'local' } as const;
  const settings = { ...(await auditorSettingsFrom(flags, environment)), images };
  const agentEnvironment = environmentFromFlags(flags.env, environment);
  const signal = abortOnStopSignal();

  const auditAgent = (manifest: Buffer): Promise<number> =>
    withStore({}, async (store, home) => {
      const name = parseManifest(inputName(file ?? ''), manifest).manifest?.agent_name ?? 'agent';
      const result = await runEndToEnd(name, manifest, {
        store,
        home,
        settings,
        signal,
        key: await auditKey(home, flags.key),
        sources: { allowPrivate: true },
        placement: { local: true, log },
        environmentOf: async () => agentEnvironment,
        onEvent: (event) => log(renderListenerEvent(event)),
      });
      if (flags.json) await printJson(result);
      else await print(...renderChainAudit(result), `The report: mantlet report ${result.runId}`);
      return result.status === 'Passed' && result.matchesChain ? EXIT.done : EXIT.finding;
    });
  if (file !== undefined) return orInterrupted(signal, auditAgent(await readBytes(file, 1)));
  return orInterrupted(signal, withStarterImage(findEngine(settings.engine), auditAgent));
}
