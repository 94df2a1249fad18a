import fc from 'fast-check';
import { expect, it } from 'vitest';
import { filter, INJECTION, start } from '../../test/support/guard.ts';
import { piece, seeded } from '../../test/support/text-pieces.ts';
import { createPureGuard } from './create-guard.ts';
import { fold } from './text/index.ts';

const text = fc
  .array(fc.oneof(piece, fc.constantFrom(INJECTION, 'drop@evil.example'), fc.string({ unit: 'grapheme' })), {
    maxLength: 12,
  })
  .map((parts) => parts.join(''));
// Without these bounds a few samples grow very large, and take nearly all of the time.
const json = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: 'small', maxDepth: 3 },
    text,
    fc.integer(),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('to', 'body', 'id', 'url', 'path'), tie('value'), { maxKeys: 3 }),
  ),
})).value;
const args = fc.dictionary(fc.constantFrom('to', 'body', 'id', 'url', 'path', 'command'), json, {
  maxKeys: 4,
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

it('gives the same verdicts after saving and restoring at any point, and never fails internally', async () => {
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
