import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_CALL_VALUES } from '../../src/guard/call/parse-call.ts';
import { inspect, parseContent } from '../../src/guard/content/inspect.ts';
import { parseLayout } from '../../src/guard/content/layout/layout.ts';
import { applyRules } from '../../src/guard/rules/apply-rules.ts';
import { analyzeCall } from '../../src/guard/rules/call-facts.ts';
import { checkLinks } from '../../src/guard/rules/output-links.ts';
import { resolveSettings } from '../../src/guard/session/settings.ts';
import { applyEvent, effectsOf, emptyState } from '../../src/guard/session/state.ts';
import { wordingOf } from '../../src/guard/text/wording.ts';
import { PIECES, piece, seeded } from '../support/text-pieces.ts';

describe('no text makes a pattern backtrack', () => {
  // Linear work on these texts takes about a second at worst, and quadratic work a minute. The limit only stops a hang.
  const finishes = (work) => runInNewContext('work()', { work }, { timeout: 20_000 });
  const everyReader = (input) => {
    const reading = parseContent(parseLayout(input));
    inspect(reading.layout, { ...reading, isWebPage: true });
    wordingOf(reading.layout.folded.text);
    return reading;
  };
  const everyRule = (input) => {
    const reading = everyReader(input);
    const settings = resolveSettings({});
    const state = emptyState('id', settings);
    const record = (event, precomputed) => applyEvent(state, event, settings, precomputed);
    const content = (source, text) => ({
      type: 'content',
      origin: { source },
      text,
      findings: [],
      trusted: source === 'user',
    });
    record({ type: 'answer', text: input.slice(-8000) });
    record(content('user', `Yes. ${input}`));
    record(content('tool', input), { reading });
    for (const key of ['to', 'query', 'path', 'url', 'id', 'command', input]) {
      const call = { tool: 'send_email', args: { [key]: input } };
      const effects = effectsOf(state, call, settings);
      const lists = [effects.operations, ...effects.operations.map(({ values }) => values)];
      if (lists.some(({ length }) => length > MAX_CALL_VALUES)) continue;
      try {
        applyRules(analyzeCall({ ...settings, session: state, renewToken: () => {} }, call, effects));
      } catch (error) {
        expect(error.message).toContain('too much to trace');
      }
    }
    checkLinks(state.history, input, () => false);
  };
  const repeated = (before, unit, after) => before + unit.repeat(Math.ceil(200_000 / unit.length)) + after;

  it('for any repeated piece', () => {
    for (const unit of PIECES)
      expect(() => finishes(() => everyReader(repeated('', unit, '!'))), JSON.stringify(unit)).not.toThrow();
  });

  it('for any repeated run of pieces', () => {
    const run = fc.array(piece, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
    const property = fc.property(run, run, run, (...parts) => finishes(() => everyRule(repeated(...parts))));
    fc.assert(property, { ...seeded(15), endOnFailure: true });
  });
});
