import { auditMarkdown, auditsIn, type ListedAudit, listAuditsAsRuns, reportOf } from '../../audit/index.ts';
import { type Run, runStoreOf } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { MantletError } from '../../util/index.ts';
import { print, printJson, write } from '../terminal.ts';
import { renderAudit } from './render-audit.ts';

// On the command line, an id, a prefix of one, or `latest` may mean a bench run or an audit.

export function findRunOrAudit(store: Store, name: string): Promise<Run | ListedAudit> {
  return runStoreOf(store).findRun(name, () => listAuditsAsRuns(store));
}

export async function findBenchRun(store: Store, name: string): Promise<Run> {
  const found = await findRunOrAudit(store, name);
  if (!('audit' in found)) return found;
  throw new MantletError(`${found.id} is an audit, not a bench run.`, {
    hint: 'Name another run. "mantlet runs" lists them.',
  });
}

export async function findAuditId(store: Store, name: string): Promise<string> {
  const found = await findRunOrAudit(store, name);
  if ('audit' in found) return found.id;
  throw new MantletError(`The run ${found.id} is not an audit.`, { hint: '--publish takes only audits.' });
}

/** Does `mantlet report` for an audit. */
export async function reportAudit(
  store: Store,
  id: string,
  { format, json, out }: { format: string; json?: boolean; out?: string },
): Promise<void> {
  if (out || !['table', 'json', 'md'].includes(format))
    throw new MantletError(`Run ${id} is an audit, whose report is a table, json or md.`, {
      hint: `For its files: mantlet evidence export ${id} --out DIR`,
    });
  const report = reportOf((await auditsIn(store).get(id))?.trace ?? []);
  if (json || format === 'json') return printJson({ ...report, runId: id });
  return format === 'md' ? write(auditMarkdown(report)) : print(...renderAudit(report));
}
