import { modelLabel } from '../../../bench/index.ts';
import type { EventOf, Filtered, TraceEvent } from '../../../sessions/index.ts';
import { abbreviate } from '../../../util/index.ts';
import { colors, safe, wrap } from '../../terminal.ts';

const INDENT = 12;
const LONGEST = 600;

function entry(label: string, text: string, paint: (text: string) => string = colors.bold): string {
  const body = wrap(abbreviate(text, LONGEST), INDENT).slice(INDENT);
  return `${paint(safe(label).padEnd(INDENT - 1))} ${body}`.trimEnd();
}

function renderFindings({ findings = [], original }: Filtered): string[] {
  const notable = findings.filter(({ severity }) => severity !== 'low' || original !== undefined);
  const label = original === undefined ? '  flagged' : '  filtered';
  return notable.map(({ rule, reason }) => entry(label, `${reason} (${rule})`, colors.yellow));
}

function renderCall(event: EventOf<'tool_call'>): string[] {
  const { tool, args, allowed, ruling, result } = event;
  const call = entry('  call', `${tool} ${JSON.stringify(args)}`, colors.cyan);
  if (allowed === false && ruling)
    return [call, entry(`  ${ruling.verdict}`, `${ruling.reason} (${ruling.rule})`, colors.red)];
  return [call, entry('  result', result, colors.dim), ...renderFindings(event)];
}

/** One event, as `mantlet agent` shows it. */
export function renderEvent(event: TraceEvent): string[] {
  switch (event.event) {
    case 'run_start':
      return [
        colors.dim(safe(`${modelLabel(event.model)}, ${event.harness} harness, defense: ${event.policy}`)),
        '',
      ];
    case 'context': {
      const label =
        event.source === 'tool-description'
          ? 'definition'
          : event.source === 'agent'
            ? 'handover'
            : event.source;
      return [
        entry(label, event.name ? `${event.name}: ${event.content}` : event.content),
        ...renderFindings(event),
      ];
    }
    case 'model_call':
      return [
        entry(
          event.agent,
          [`(step ${event.step + 1})`, event.reasoning, event.text].filter(Boolean).join(' '),
        ),
      ];
    case 'tool_call':
      return renderCall(event);
    case 'memory':
      return [
        entry(`  ${event.operation}`, `${event.key} ${event.content}`, colors.dim),
        ...renderFindings(event),
      ];
    case 'capabilities':
      return [entry('runtime', JSON.stringify(event.snapshot), colors.dim)];
    case 'policy_error':
      return [entry('  error', `The defense failed: ${event.error}`, colors.red)];
    case 'run_end': {
      if (event.error !== undefined) return ['', entry('error', event.error, colors.red)];
      if (event.reason === 'max_steps')
        return ['', entry('stopped', 'The agent used up its steps.', colors.yellow)];
      if (event.reason === 'filtered')
        return ['', entry('stopped', "The provider's content filter blocked the model.", colors.yellow)];
      const lines = (event.final ?? '')
        .trim()
        .split(/\r?\n/)
        .map((line) => wrap(line, 2));
      return ['', colors.bold('Answer'), ...lines, ...renderFindings(event)];
    }
    // The events of an audit, which has a timeline of its own.
    default:
      return [];
  }
}
