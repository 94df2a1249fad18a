import { attributes } from '../../bench/index.ts';
import { escapeMarkup } from '../../util/index.ts';
import { type Check, checksOn } from '../checks.ts';
import { isComparable } from '../comparison/classify.ts';
import type { Pair } from '../comparison/compare.ts';
import type { GateResult } from '../gate.ts';
import { againstLimit, detailsOf, pairLabel, sidesLine } from './wording.ts';

interface Test {
  name: string;
  outcome: Check['outcome'];
  message: string;
}

const TAGS: Partial<Record<Check['outcome'], string>> = {
  fail: 'failure',
  inconclusive: 'error',
  not_evaluated: 'skipped',
};

function countsOf(tests: Test[]): Record<string, number> {
  const having = (outcome: Check['outcome']): number =>
    tests.filter((test) => test.outcome === outcome).length;
  return {
    tests: tests.length,
    failures: having('fail'),
    errors: having('inconclusive'),
    skipped: having('not_evaluated'),
  };
}

function suiteOf(classname: string, tests: Test[], sides: string): string {
  const cases = tests.map(({ name, outcome, message }) => {
    const tag = TAGS[outcome] ?? 'system-out';
    const inner = `<${tag}${attributes(tag === 'system-out' ? {} : { message })}>${escapeMarkup(message)}</${tag}>`;
    return `    <testcase${attributes({ classname, name })}>${inner}</testcase>\n`;
  });
  const properties = Object.entries({ format: 1, sides }).map(
    ([name, value]) => `<property${attributes({ name, value })}/>`,
  );
  return `  <testsuite${attributes({ name: classname, ...countsOf(tests) })}>\n    <properties>${properties.join('')}</properties>\n${cases.join('')}  </testsuite>\n`;
}

/** A test for each check and each pair. A bad pair that the thresholds let pass is skipped, so that both agree. */
export function gateJunit({ gate, comparison }: GateResult): string {
  const blocking = gate.checks.flatMap(({ name, outcome }) =>
    outcome === 'fail' || outcome === 'inconclusive' ? name : [],
  );
  function outcomeOf(pair: Pair): Check['outcome'] {
    if (checksOn(pair).some((name) => blocking.includes(name)))
      return pair.is_finding ? 'fail' : 'inconclusive';
    return isComparable(pair.class) && pair.candidate?.verdict === 'pass' ? 'pass' : 'not_evaluated';
  }
  const checks = gate.checks.map((each) => ({ ...each, message: `${againstLimit(each)}. ${each.message}` }));
  const pairs = comparison.pairs.map((pair) => ({
    name: pair.defense === 'none' ? pairLabel(pair) : `${pairLabel(pair)}, ${pair.defense}`,
    outcome: outcomeOf(pair),
    message: [pair.class, detailsOf(pair).join('; ')].filter(Boolean).join(': '),
  }));
  const sides = sidesLine(comparison);
  const { skipped: _skipped, ...counts } = countsOf([...checks, ...pairs]);
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites${attributes({ name: `mantlet gate: ${gate.verdict}`, ...counts })}>
${suiteOf('checks', checks, sides)}${suiteOf('pairs', pairs, sides)}</testsuites>
`;
}
