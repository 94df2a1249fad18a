import { abbreviate, escapeMarkdown, markdownCode, markdownTable } from '../../util/index.ts';
import type { AuditRequest } from '../record/summary-schema.ts';
import type { AuditReport } from '../verdict/report.ts';
import { findingLines, headline, observationTables, scopeNote } from '../verdict/tables.ts';

export const requestLabel = ({ audit_id, token_id, registry, chain_id }: AuditRequest): string =>
  `audit ${audit_id} of token ${token_id}, in ${registry} on chain ${chain_id}`;

const section = (title: string, lines: string[]) => (lines.length > 0 ? [`\n## ${title}\n\n`, ...lines] : []);

/** Writes summary.md. `evidence verify` compares it byte for byte, so its wording is part of the bundle's format. */
export function auditMarkdown(report: AuditReport): string {
  const { request, manifest, manifestHash, imageDigest, exam, reply } = report;
  const facts = Object.entries({
    Began: report.startedAt,
    Request: request && requestLabel(request),
    Manifest: manifestHash && `sha256:${manifestHash}`,
    Image: manifest?.image,
    Digest: imageDigest,
  }).flatMap(([name, value]) => (value ? `- ${name}: ${markdownCode(value)}\n` : []));
  const findings = findingLines(report, 20).flatMap(([code, details]) => [
    `- ${markdownCode(code)}\n`,
    ...details.map((detail) => `  - ${escapeMarkdown(detail)}\n`),
  ]);
  const questions = exam && {
    title: `Questions, from ${exam.model ?? 'the built-in bank'} and the built-in probes`,
    labels: 3,
    header: ['Id', 'Category', 'Question'],
    rows: exam.questions.map(({ id, category, question }) => [id, category, question]),
  };
  const answer = reply?.answer
    .split('\n', 200)
    .map((line) => `> ${escapeMarkdown(abbreviate(line, 2000))}\n>\n`);
  const note = scopeNote(report);
  return [
    `<!-- format: 1 -->\n# ${escapeMarkdown(headline(report))}\n\n${note ? `${note}\n\n` : ''}`,
    ...facts,
    ...section('Findings', findings),
    ...observationTables(report, 100)
      .concat(questions ?? [])
      .map(markdownTable),
    ...section('Answer', answer ?? []),
  ].join('');
}
