import { escapeMarkup } from '../../../util/index.ts';

type Attributes = Record<string, string | number | undefined>;

export interface JunitTest {
  name: string;
  seconds?: string;
  /** The element inside the test case. A test that passed has none, or `system-out`. */
  result?: {
    tag: 'failure' | 'error' | 'skipped' | 'system-out';
    message?: string;
    type?: string;
    text?: string;
  };
}

interface JunitSuite {
  name: string;
  properties?: Attributes;
  tests: JunitTest[];
}

function attributes(values: Attributes): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeMarkup(String(value))}"`))
    .join('');
}

function countsOf(tests: JunitTest[]): Attributes {
  const count = (tag: string): number => tests.filter(({ result }) => result?.tag === tag).length;
  return {
    tests: tests.length,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
  };
}

function testCase(classname: string, { name, seconds, result }: JunitTest): string {
  const start = `    <testcase${attributes({ classname, name, time: seconds })}`;
  if (!result) return `${start}/>\n`;
  const { tag, message, type, text = '' } = result;
  return `${start}><${tag}${attributes({ message, type })}>${escapeMarkup(text)}</${tag}></testcase>\n`;
}

export function* junitXml(title: string, suites: JunitSuite[]): Iterable<string> {
  // JUnit's schema has no `skipped` on the root.
  const totals = { ...countsOf(suites.flatMap(({ tests }) => tests)), skipped: undefined };
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: title, ...totals })}>\n`;
  for (const suite of suites) {
    const properties = Object.entries({ format: 1, ...suite.properties }).map(
      ([name, value]) => `<property${attributes({ name, value })}/>`,
    );
    yield `  <testsuite${attributes({ name: suite.name, ...countsOf(suite.tests) })}>\n`;
    yield `    <properties>${properties.join('')}</properties>\n`;
    for (const test of suite.tests) yield testCase(suite.name, test);
    yield '  </testsuite>\n';
  }
  yield '</testsuites>\n';
}
