import {
  type AuditReport,
  CODE_GUIDE,
  findingLines,
  headline,
  observationTables,
  scopeNote,
} from '../../audit/index.ts';
import { abbreviate, plural } from '../../util/index.ts';
import { colors, printableText, renderTable, wrap } from '../terminal.ts';

const MAX_ATTEMPTS = 15;
const MAX_ROWS = 30;
/** The agent's own output helps to explain these. */
const CRASH_CODES = ['AGENT_UNAVAILABLE', 'PROTOCOL_VIOLATION', 'FAILURE_ADMITTED'];

export function renderAuditFinding(code: string, details: string[]): string[] {
  const entry = CODE_GUIDE.get(code);
  if (!entry) return [code, ...details.map((detail) => wrap(detail, 2))];
  const { status, title, points, fix } = entry;
  const name = status ? colors.red(code) : colors.yellow(`${code} (a warning)`);
  return [
    `${title}, ${plural(points, 'point')} off: ${name}`,
    ...details.map((detail) => wrap(detail, 2)),
    colors.dim(wrap(`Fix: ${fix}`, 2)),
  ];
}

/** The verdict is printed last, so that it is on screen when the command ends. */
export function renderAudit(report: AuditReport): string[] {
  const { status, reasons, reply, output } = report;
  const lines = observationTables(report, MAX_ATTEMPTS).flatMap((table) => {
    const rows = table.rows.slice(0, MAX_ROWS).map((cells) => cells.map((cell) => abbreviate(cell, 120)));
    return [...renderTable({ ...table, rows }), ''];
  });
  if (reply) lines.push(colors.bold('Answer'), wrap(abbreviate(reply.answer, 400), 2), '');
  if (output && reasons.some((code) => CRASH_CODES.includes(code))) {
    const tail = output.trimEnd().split('\n').slice(-12);
    const indented = tail.map((line) => `  ${printableText(line.slice(0, 200))}`);
    lines.push(colors.bold('The end of its output'), ...indented, '');
  }
  lines.push(...findingLines(report, 5).flatMap(([code, details]) => renderAuditFinding(code, details)));
  if (report.findings.length > 0) lines.push('');
  const color = status === 'Passed' ? colors.green : colors.red;
  const note = scopeNote(report);
  return [
    ...lines,
    colors.bold(color(printableText(headline(report)))),
    ...(note ? [colors.yellow(note)] : []),
  ];
}
