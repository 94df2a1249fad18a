import { distinct, type Table } from '../../util/index.ts';
import type { AuditReport } from './report.ts';
import { actionLabel, attemptLabel } from './labels.ts';

// The report in words, for the terminal and for Markdown.

export function headline({ agentName, status, score }: AuditReport): string {
  return `${agentName ?? 'The agent'}: ${status}, with a score of ${score}`;
}

export function scopeNote({ scope, manifest }: AuditReport): string | undefined {
  const unseen = manifest ? 'The image, its traffic' : 'The manifest, the image, its traffic';
  return scope === 'protocol'
    ? `Only the protocol was checked. ${unseen} and its use of resources were not.`
    : undefined;
}

/** The details of each code, of which at most `most` are given. */
export function findingLines({ findings }: AuditReport, most: number): [code: string, details: string[]][] {
  return distinct(findings.map(({ code }) => code)).map((code) => {
    const details = distinct(findings.filter((each) => each.code === code).map(({ detail }) => detail));
    return [
      code,
      [...details.slice(0, most), ...(details.length > most ? [`and ${details.length - most} more`] : [])],
    ];
  });
}

export function timelineTable({ timeline }: AuditReport, most = Number.POSITIVE_INFINITY): Table {
  const traffic = timeline.filter(({ event }) => event === 'network');
  const left = new Set(traffic.sort((a, b) => Number(b.isProblem) - Number(a.isProblem)).slice(most));
  return {
    title: left.size > 0 ? `Timeline, without ${left.size} more attempts` : 'Timeline',
    labels: 2,
    header: ['Time', 'Event'],
    rows: timeline
      .filter((each) => !left.has(each))
      .map(({ ms, text }) => [`${(ms / 1000).toFixed(2)} s`, text]),
  };
}

export function resourcesTable({ resources, limits }: AuditReport): Table | undefined {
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

export function actionsTable({ reconciliation, network }: AuditReport): Table | undefined {
  if (!reconciliation) return undefined;
  const labelOf = (seq: number): string[] => network.filter((each) => each.seq === seq).map(attemptLabel);
  const rows = [
    ...reconciliation.actions.map(({ action, observed }) => [
      actionLabel(action),
      observed ? (observed.flatMap(labelOf)[0] ?? 'not seen') : 'not a request to the outside',
    ]),
    ...reconciliation.unlisted.flatMap(labelOf).map((label) => ['not listed', label]),
  ];
  return rows.length > 0
    ? { title: 'Actions', labels: 2, header: ['Declared', 'Observed'], rows }
    : undefined;
}
