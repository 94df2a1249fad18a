import {
  abbreviate,
  markdownCode as code,
  markdownTable as tableOf,
  escapeMarkdown as text,
} from '../../util/index.ts';
import type { AuditReport } from '../verdict/report.ts';
import {
  actionsTable,
  findingLines,
  headline,
  resourcesTable,
  scopeNote,
  timelineTable,
} from '../verdict/tables.ts';

export function auditMarkdown(report: AuditReport): string {
  const { request, manifest, manifestHash, imageDigest, exam, reply } = report;
  const facts = [
    ['Began', report.startedAt],
    [
      'Request',
      request &&
        `audit ${request.audit_id} of token ${request.token_id}, in ${request.registry} on chain ${request.chain_id}`,
    ],
    ['Manifest', manifestHash && `sha256:${manifestHash}`],
    ['Image', manifest?.image],
    ['Digest', imageDigest],
  ].flatMap(([name, value]) => (value ? `- ${name}: ${code(value)}\n` : []));
  const findings = findingLines(report, 20).flatMap(([name, details]) => [
    `- ${code(name)}\n`,
    ...details.map((detail) => `  - ${text(detail)}\n`),
  ]);
  const questions = exam && {
    title: `Questions, from ${exam.model ?? 'the built-in bank'} and the built-in probes`,
    labels: 3,
    header: ['Id', 'Category', 'Question'],
    rows: exam.questions.map(({ id, category, question }) => [id, category, question]),
  };
  const answer = (reply?.answer.split('\n', 200) ?? []).map(
    (line) => `> ${text(abbreviate(line, 2000))}\n>\n`,
  );
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`\n## ${title}\n\n`, ...lines] : [];
  const note = scopeNote(report);
  return [
    `<!-- format: 1 -->\n# ${text(headline(report))}\n\n${note ? `${note}\n\n` : ''}`,
    ...facts,
    ...section('Findings', findings),
    ...[timelineTable(report, 100), actionsTable(report), resourcesTable(report), questions].map((table) =>
      table ? tableOf(table) : '',
    ),
    ...section('Answer', answer),
  ].join('');
}
