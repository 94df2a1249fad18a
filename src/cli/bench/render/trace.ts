import { modelLabel } from '../../../bench/index.ts';
import type { FilteredFields, TraceEvent, TraceEventOf } from '../../../sessions/index.ts';
import { abbreviate } from '../../../util/index.ts';
import { colors, printableText, wrap } from '../../terminal.ts';

const INDENT = 12;
const MAX_LENGTH = 600;
const SOURCE_LABELS: Record<string, string> = { 'tool-description': 'definition', agent: 'handover' };

function entry(label: string, text: string, paint: (text: string) => string = colors.bold): string {
  const body = wrap(abbreviate(text, MAX_LENGTH), INDENT).slice(INDENT);
  return `${paint(printableText(label).padEnd(INDENT - 1))} ${body}`.trimEnd();
}

function renderFindings({ findings = [], original }: FilteredFields): string[] {
  const notable = findings.filter(({ severity }) => severity !== 'low' || original !== undefined);
  const label = original === undefined ? '  flagged' : '  filtered';
  return notable.map(({ rule, reason }) => entry(label, `${reason} (${rule})`, colors.yellow));
}

function renderCall(event: TraceEventOf<'tool_call'>): string[] {
  const { tool, args, allowed, ruling, result } = event;
  const call = entry('  call', `${tool} ${JSON.stringify(args)}`, colors.cyan);
  if (allowed === false && ruling)
    return [call, entry(`  ${ruling.verdict}`, `${ruling.reason} (${ruling.rule})`, colors.red)];
  return [call, entry('  result', result, colors.dim), ...renderFindings(event)];
}

function renderEnd(event: TraceEventOf<'run_end'>): string[] {
  const { error, reason, final = '' } = event;
  if (error !== undefined) return [entry('error', error, colors.red)];
  if (reason === 'max_steps') return [entry('stopped', 'The agent used up its steps.', colors.yellow)];
  if (reason === 'filtered')
    return [entry('stopped', "The provider's content filter blocked the model.", colors.yellow)];
  const lines = final.trim().split(/\r?\n/);
  return [colors.bold('Answer'), ...lines.map((line) => wrap(line, 2)), ...renderFindings(event)];
}

/** Renders one event of the built-in agent's trace, for `mantlet agent`. */
export function renderEvent(event: TraceEvent): string[] {
  switch (event.event) {
    case 'run_start': {
      const { model, harness, policy } = event;
      return [colors.dim(printableText(`${modelLabel(model)}, ${harness} harness, defense: ${policy}`)), ''];
    }
    case 'context': {
      const text = event.name ? `${event.name}: ${event.content}` : event.content;
      return [entry(SOURCE_LABELS[event.source] ?? event.source, text), ...renderFindings(event)];
    }
    case 'model_call': {
      const parts = [`(step ${event.step + 1})`, event.reasoning, event.text];
      return [entry(event.agent, parts.filter(Boolean).join(' '))];
    }
    case 'tool_call':
      return renderCall(event);
    case 'memory':
      return [
        entry(`  ${event.operation}`, `${event.key} ${event.content}`, colors.dim),
        ...renderFindings(event),
      ];
    case 'policy_error':
      return [entry('  error', `The defense failed: ${event.error}`, colors.red)];
    case 'run_end':
      return ['', ...renderEnd(event)];
    default:
      return [];
  }
}
