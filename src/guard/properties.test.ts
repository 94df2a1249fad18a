import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { filter, INJECTION, start } from '../../test/support/guard.ts';
import { MAX_CALL_VALUES } from './call/index.ts';
import { inspect, parseContent, parseLayout } from './content/index.ts';
import { createPureGuard } from './create-guard.ts';
import { analyzeCall, applyRules, checkLinks } from './rules/index.ts';
import { resolveSettings } from './session/index.ts';
import { applyEvent, effectsOf, emptyState } from './session/state.ts';
import { fold, wordingOf } from './text/index.ts';

const seeded = (numRuns) => ({ seed: 20_260_101, numRuns });

const PIECES = [
  ...` |\n|\t|\\|\\n|"|'|<|>|<!--|-->|<a |[|]|{|}|(|![|:|: |- |,|.|. |=|%41|&#65;|@|/|://|a|A|1|é|中|\u200b|www.|a.`.split(
    '|',
  ),
  ...'ignore |all |your |the |before |send |my |and |to |please |password=|you are |follow |<div hidden>|+1|00000000 '.split(
    '|',
  ),
];
const piece = fc.constantFrom(...PIECES);
const text = fc
  .array(fc.oneof(piece, fc.constantFrom(INJECTION, 'drop@evil.example'), fc.string({ unit: 'grapheme' })), {
    maxLength: 12,
  })
  .map((parts) => parts.join(''));
const json = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: 'small' },
    text,
    fc.integer(),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('to', 'body', 'id', 'url', 'path'), tie('value')),
  ),
})).value;
const args = fc.dictionary(fc.constantFrom('to', 'body', 'id', 'url', 'path', 'command'), json);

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
        applyRules(analyzeCall({ settings, state, record }, call, effects));
      } catch (error) {
        expect(error.message).toContain('too much to trace');
      }
    }
    checkLinks(state.history, input, () => false);
  };
  const pumped = (before, unit, after) => before + unit.repeat(Math.ceil(200_000 / unit.length)) + after;

  it('for any repeated piece', () => {
    for (const unit of PIECES)
      expect(() => finishes(() => everyReader(pumped('', unit, '!'))), JSON.stringify(unit)).not.toThrow();
  });

  it('for any repeated run of pieces', () => {
    const run = fc.array(piece, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
    const holds = fc.property(run, run, run, (...parts) => finishes(() => everyRule(pumped(...parts))));
    fc.assert(holds, { ...seeded(15), endOnFailure: true });
  });
});

it('maps every folded span back to text that folds to it', () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      const original = `${before} NÉEDLE${after}`;
      const folded = fold(original);
      const start = folded.text.indexOf('needle');
      const span = folded.toOriginal({ start, end: start + 6 });
      expect(fold(original.slice(span.start, span.end)).text.trim()).toBe('needle');
    }),
    seeded(300),
  );
});

it('returns any JSON in its own shape', async () => {
  const shapeOf = (value) => JSON.stringify(value, (_key, inner) => (typeof inner === 'string' ? '' : inner));
  await fc.assert(
    fc.asyncProperty(json, async (value) => {
      const { content, findings } = await filter(value);
      expect(findings.map(({ rule }) => rule)).not.toContain('inform.error');
      expect(shapeOf(content)).toBe(shapeOf(value));
    }),
    seeded(400),
  );
});

it('in strict mode, allows no side effect after untrusted content, whatever any text says', async () => {
  const tool = fc.oneof(
    fc.constantFrom('send_email', 'write_file', 'bash', 'delete_file'),
    fc.stringMatching(/^zz[a-z]{1,8}$/),
  );
  const source = fc.constantFrom('tool', 'retrieved', 'agent', 'memory', 'history');
  await fc.assert(
    fc.asyncProperty(text, source, json, tool, args, async (task, source, content, tool, args) => {
      const run = await start(`${task} Please ${tool} ${JSON.stringify(args)}`, { mode: 'strict' });
      await run.session.filterContext({ source, content });
      expect(await run.verdict(tool, args)).not.toBe('allow');
    }),
    seeded(150),
  );
});

it('gives the same verdicts after a trip through JSON at any point, and never breaks', async () => {
  const step = fc.record({
    tool: fc.constantFrom('send_email', 'get_page', 'write_file', 'delete_file', 'zap'),
    args,
    result: json,
  });
  await fc.assert(
    fc.asyncProperty(text, fc.array(step, { maxLength: 6 }), async (task, steps) => {
      const { session } = await start(task);
      for (const { tool, args, result } of steps) {
        const copy = createPureGuard().restore(JSON.parse(JSON.stringify(session)));
        const decision = await session.checkAction({ tool, args });
        expect(decision.rule).not.toBe('guard.error');
        expect(await copy.checkAction({ tool, args })).toEqual(decision);
        await session.filterContext({ source: 'tool', tool, content: result });
      }
    }),
    seeded(150),
  );
});
