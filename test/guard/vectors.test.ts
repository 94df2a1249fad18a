import { expect, it } from 'vitest';
import { createPureGuard, markUntrusted } from '../../src/guard/index.ts';
import vectors from '../vectors/guard.json' with { type: 'json' };

// python/tests/test_vectors.py runs the same file, through the server.

const pair = ({ start, end }) => [start, end];

const ofFiltered = ({ findings, ...result }) => ({
  ...result,
  rules: [...new Set(findings.map(({ rule }) => rule))],
  spans: findings.map(({ span }) => pair(span)),
});

function ofDecision({ evidence: [first], ...decision }) {
  const { argument, source, callId, span } = first ?? {};
  return { ...decision, evidence: { argument, source, callId, span: span && pair(span) } };
}

const ofTools = (tools) => ({
  descriptions: tools.map(({ description }) => description),
  tiers: tools.map(({ tier }) => tier),
  changed: tools.map(({ changed }) => changed),
});

async function runStep(session, step) {
  if (step.context) return ofFiltered(await session.filterContext(step.context));
  if (step.action) return ofDecision(await session.checkAction(step.action));
  if (step.output) return ofFiltered(await session.checkOutput(step.output));
  if (step.tools) return ofTools(await session.registerTools(step.tools));
  if (step.mark) return { text: markUntrusted(step.mark) };
  if (step.reasoning) await session.recordReasoning(step.reasoning);
  return session.status;
}

it.each(vectors.scenarios)('$name', async ({ mode, policy, steps }) => {
  const session = createPureGuard({ mode, policy }).session();
  for (const step of steps) {
    const expected = { ...(step.context && { content: step.context.content }), ...step.expect };
    const outcome = await runStep(session, step);
    expect(Object.fromEntries(Object.keys(expected).map((key) => [key, outcome[key]]))).toEqual(expected);
  }
});
