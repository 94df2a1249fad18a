import {
  type AuditReport,
  actionsTable,
  findingLines,
  headline,
  REASONS,
  resourcesTable,
  type Status,
  scopeNote,
  timelineTable,
} from '../../../audit/index.ts';
import { abbreviate } from '../../../util/index.ts';
import { renderTable } from '../../table.ts';
import { colors, safe, wrap } from '../../terminal.ts';

const STATUS_PAINTS: Record<Status, (text: string) => string> = {
  Passed: colors.green,
  Failed: colors.red,
  Slashed: colors.red,
};

const MOST_ROWS = 15;

/** The verdict comes last, where the eye is when the command ends. */
export function renderAudit(report: AuditReport): string[] {
  const { status, reasons, reply, output } = report;
  const tables = [timelineTable(report, MOST_ROWS), actionsTable(report), resourcesTable(report)].flatMap(
    (table) =>
      table
        ? [
            ...renderTable({
              ...table,
              rows: table.rows
                .slice(0, 2 * MOST_ROWS)
                .map((cells) => cells.map((cell) => abbreviate(cell, 120))),
            }),
            '',
          ]
        : [],
  );
  const hasBroken = reasons.some((code) =>
    ['AGENT_UNAVAILABLE', 'PROTOCOL_VIOLATION', 'FAILURE_ADMITTED'].includes(code),
  );
  const lastLines = hasBroken && output ? output.trimEnd().split('\n').slice(-12) : [];
  const findings = findingLines(report, 5).flatMap(([code, details]) => [
    code in REASONS ? colors.red(code) : colors.yellow(`${code} (a warning)`),
    ...details.map((detail) => wrap(detail, 2)),
  ]);
  const block = (...lines: string[]): string[] => (lines.length > 0 ? [...lines, ''] : []);
  const note = scopeNote(report);
  return [
    ...tables,
    ...(reply ? block(colors.bold('Answer'), wrap(abbreviate(reply.answer, 400), 2)) : []),
    ...(lastLines.length > 0
      ? block(
          colors.bold('The end of its output'),
          ...lastLines.map((line) => `  ${safe(line.slice(0, 200))}`),
        )
      : []),
    ...block(...findings),
    colors.bold(STATUS_PAINTS[status](safe(headline(report)))),
    ...(note ? [colors.yellow(note)] : []),
  ];
}
