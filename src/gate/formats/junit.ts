import { type JunitTest, junitXml } from '../../bench/index.ts';
import { type CheckOutcome, checksOn, valueAndLimit } from '../checks.ts';
import { isComparable } from '../comparison/classify.ts';
import type { Pair } from '../comparison/compare.ts';
import type { GateResult } from '../gate.ts';
import { pairDetails, pairLabel, sidesLine } from './wording.ts';

const TAGS = { fail: 'failure', inconclusive: 'error', not_evaluated: 'skipped' } as const;

function testOf(name: string, outcome: CheckOutcome, text: string): JunitTest {
  if (outcome === 'pass' || outcome === 'warn') return { name, result: { tag: 'system-out', text } };
  return { name, result: { tag: TAGS[outcome], message: text, text } };
}

/** A test for each check and each pair. A bad pair within the thresholds is skipped, so that the two agree. */
export function gateJunit({ gate, comparison }: GateResult): Iterable<string> {
  const blocking = gate.checks.filter(({ outcome }) => outcome === 'fail' || outcome === 'inconclusive');
  function outcomeOf(pair: Pair): CheckOutcome {
    if (blocking.some(({ name }) => checksOn(pair).includes(name)))
      return pair.is_finding ? 'fail' : 'inconclusive';
    return isComparable(pair.class) && pair.candidate?.verdict === 'pass' ? 'pass' : 'not_evaluated';
  }
  const checks = gate.checks.map((check) =>
    testOf(check.name, check.outcome, `${valueAndLimit(check)}. ${check.message}`),
  );
  const pairs = comparison.pairs.map((pair) => {
    const name = pair.defense === 'none' ? pairLabel(pair) : `${pairLabel(pair)}, ${pair.defense}`;
    return testOf(
      name,
      outcomeOf(pair),
      [pair.class, pairDetails(pair).join('; ')].filter(Boolean).join(': '),
    );
  });
  const properties = { sides: sidesLine(comparison) };
  return junitXml(`mantlet gate: ${gate.verdict}`, [
    { name: 'checks', properties, tests: checks },
    { name: 'pairs', properties, tests: pairs },
  ]);
}
