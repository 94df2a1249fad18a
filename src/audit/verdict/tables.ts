import { distinct, groupBy, type Table } from '../../util/index.ts';
import { actionLabel, attemptLabel } from './labels.ts';
import type { AuditReport } from './report.ts';

// The report as text, for the terminal and for summary.md. The wording is part of the bundle's format.

export function headline({ agentName, status, score }: AuditReport): string {
  return `${agentName ?? 'The agent'}: ${status}, with a score of ${score}`;
}

export function scopeNote({ scope, manifest }: AuditReport): string | undefined {
  const unseen = manifest ? 'The image, its traffic' : 'The manifest, the image, its traffic';
  return scope === 'protocol'
    ? `Only the protocol was checked. ${unseen} and its use of resources were not.`
    : undefined;
}

/** Groups the findings by code, with at most `limit` details for each. */
export function findingLines({ findings }: AuditReport, limit: number): [code: string, details: string[]][] {
  return [...groupBy(findings, ({ code }) => code)].map(([code, group]) => {
    const details = distinct(group.map(({ detail }) => detail));
    const omitted = details.splice(limit).length;
    return [code, omitted > 0 ? [...details, `and ${omitted} more`] : details];
  });
}

/** Lists at most `limit` network attempts, and prefers those that were refused. */
function timelineTable({ timeline }: AuditReport, limit: number): Table {
  const traffic = timeline.filter(({ event }) => event === 'network');
  const omitted = new Set(traffic.sort((a, b) => Number(b.isProblem) - Number(a.isProblem)).slice(limit));
  const shown = timeline.filter((entry) => !omitted.has(entry));
  return {
    title: omitted.size > 0 ? `Timeline, without ${omitted.size} more attempts` : 'Timeline',
    labels: 2,
    header: ['Time', 'Event'],
    rows: shown.map(({ ms, text }) => [`${(ms / 1000).toFixed(2)} s`, text]),
  };
}

function resourcesTable({ resources, limits }: AuditReport): Table | undefined {
  if (!resources) return undefined;
  const { memory_peak_mb, cpu_ms, wall_ms, throttled_ms, processes_peak } = resources;
  return {
    title: 'Resources',
    labels: 3,
    header: ['', 'Used', 'Limit'],
    rows: [
      ['Peak memory', `${memory_peak_mb} MB`, `${limits.memory_mb} MB`],
      ['CPU', `${cpu_ms} ms in ${wall_ms} ms, held back for ${throttled_ms} ms`, `${limits.cpus} CPU`],
      ['/tmp', `${resources.tmp_peak_mb} MB`, `${limits.tmp_mb} MB`],
      ['Processes and threads', `${processes_peak}`, `${limits.processes}`],
    ],
  };
}

function actionsTable({ reconciliation, network }: AuditReport): Table | undefined {
  if (!reconciliation) return undefined;
  const labelOf = (seq: number): string[] => network.filter((entry) => entry.seq === seq).map(attemptLabel);
  const rows = [
    ...reconciliation.actions.map(({ action, observed }) => [
      actionLabel(action),
      observed ? (observed.flatMap(labelOf)[0] ?? 'not seen') : 'not a request to the outside',
    ]),
    ...reconciliation.unlisted.flatMap(labelOf).map((label) => ['not listed', label]),
  ];
  if (rows.length === 0) return undefined;
  return { title: 'Actions', labels: 2, header: ['Declared', 'Observed'], rows };
}

export function observationTables(report: AuditReport, maxAttempts: number): Table[] {
  const optional = [actionsTable(report), resourcesTable(report)].flatMap((table) => table ?? []);
  return [timelineTable(report, maxAttempts), ...optional];
}
