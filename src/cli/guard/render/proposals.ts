import type { KeptHolds, Proposal, Proposals } from '../../../integrations/replay/index.ts';
import { plural, yamlItems } from '../../../util/index.ts';
import { colors, printableText } from '../../terminal.ts';

const line = (indent: number, text: string): string => ' '.repeat(indent) + printableText(text);

export function renderTraffic({ mode, transcripts, calls, holds, proposals }: Proposals): string {
  const counts = `${holds} of ${plural(calls, 'call')} held, ${plural(proposals.length, 'proposal')}`;
  return `${plural(transcripts, 'transcript')} in ${mode} mode: ${counts}.`;
}

export function renderProposal({
  id,
  entries,
  descriptions,
  warnings,
  holds,
  sessions,
  shared,
  example,
}: Proposal): string[] {
  const others = shared > 0 ? `; another proposal is needed too for ${shared}` : '';
  const yaml = yamlItems(entries, '    ').trimEnd().split('\n');
  return [
    '',
    `${colors.bold(id)}  ${plural(holds, 'hold')} in ${plural(sessions, 'transcript')}${others}`,
    ...descriptions.map((text) => line(2, text)),
    ...yaml.map((text) => colors.green(printableText(text))),
    ...warnings.map((text) => colors.yellow(line(2, text))),
    line(2, `For example, ${example.callId} of ${example.transcript}:`),
    line(4, `${example.tool} ${example.args}`),
    ...example.reasons.map((reason) => colors.dim(line(4, reason))),
  ];
}

export function renderKept({ explanation, holds, examples }: KeptHolds): string[] {
  return [
    '',
    `${colors.bold(`${holds} not lifted`)}, because ${explanation}. For example:`,
    ...examples.map(({ transcript, callId, tool, reasons: [reason] }) =>
      line(2, `${tool}, ${callId} of ${transcript}: ${reason}`),
    ),
  ];
}

type Outcome = { added: number; lifted: number; holds: number; out: string; dryRun?: boolean };

export function renderOutcome({ added, lifted, holds, out, dryRun }: Outcome): string {
  if (added === 0) return 'No exception was added.';
  const change = `${dryRun ? 'Would add' : 'Added'} ${plural(added, 'exception')}${out === '-' ? '' : ` to ${out}`}`;
  return printableText(`${change}. In a replay, that lifts ${lifted} of ${plural(holds, 'hold')}.`);
}
