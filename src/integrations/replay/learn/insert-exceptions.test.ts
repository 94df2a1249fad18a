import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { insertExceptions } from './insert-exceptions.ts';

const ENTRY = { rule: 'constrain.strict', tool: 'note' } as const;
const item = (indent: number) =>
  `${' '.repeat(indent)}- rule: constrain.strict\n${' '.repeat(indent)}  tool: "note"\n`;
const INLINE = JSON.stringify(ENTRY);
const OLD = '{ rule: verify.data-leak, tool: post }';

/** In each file, ‸ marks where the added text goes. */
const LAYOUTS = [
  ['an empty file', '‸', `guard:\n  exceptions:\n${item(4)}`],
  ['only a comment, with no line end', '# mine‸', `\nguard:\n  exceptions:\n${item(4)}`],
  ['no guard', 'version: 1 # one\n‸\n# The end\n', `guard:\n  exceptions:\n${item(4)}`],
  ['a guard with nothing in it', 'guard: # later\n‸serve: { port: 1 }\n', `  exceptions:\n${item(4)}`],
  [
    'no exceptions, indented by four',
    'guard:\n    paths:\n        allow:\n        -   work   # ours\n‸\n# The server\nserve: {port: 1}\n',
    `    exceptions:\n${item(8)}`,
  ],
  ['a last key with no value', 'guard:\n  tools:\n‸# - none\n', `  exceptions:\n${item(4)}`],
  ['entries that are commented out', 'guard:\n  exceptions:\n‸  # - rule: x\n  mode: strict\n', item(4)],
  ['a list', `guard:\n  exceptions:\n    - ${OLD} # why\n‸\n  # The mode\n  mode: strict\n`, item(4)],
  ['a list that is not indented', `guard:\n  exceptions:\n  - ${OLD}‸`, `\n${item(2)}`],
  [
    'a last entry with a long text',
    'guard:\n  exceptions:\n    - rule: verify.data-leak\n      reason: |\n        One.\n        # Two.\n‸  mode: strict\n',
    item(4),
  ],
  ['keys in another case, and document markers', `---\nGuard:\n  Exceptions:\n    - ${OLD}\n‸---\n`, item(4)],
  ['a list in brackets', `guard:\n  exceptions: [\n    ${OLD}‸, # why\n  ]\n`, `, ${INLINE}`],
  ['JSON', '{"guard": {"mode": "strict"‸}}', `, "exceptions": [${INLINE}]`],
  ['JSON with no guard', '{‸}', `"guard": { "exceptions": [${INLINE}] }`],
  ['JSON with an empty list', '{"guard": {"exceptions": [‸]}}', INLINE],
];

it.each(LAYOUTS)('only adds text to %s', (_name, marked, added) => {
  for (const lineEnd of marked.includes('\n') ? ['\n', '\r\n', '\r'] : ['\n']) {
    const withEnds = (text: string) => text.replaceAll('\n', lineEnd);
    const edited = insertExceptions('p.yaml', withEnds(marked.replace('‸', '')), [ENTRY]);
    expect(edited).toBe(withEnds(marked.replace('‸', added)));
  }
});

it.each([
  [
    'guard:\n  exceptions: [] # none\n  mode: strict\n',
    `guard:\n  exceptions: # none\n${item(4)}  mode: strict\n`,
  ],
  ['guard:\n  exceptions: [ # none\n  ]\n', `guard:\n  exceptions: # none\n${item(4)}`],
  ['guard:\n  exceptions: ~', `guard:\n  exceptions:\n${item(4)}`],
  ['guard: {}\n', `guard:\n  exceptions:\n${item(4)}`],
])('replaces the empty value in %j', (text, edited) => {
  expect(insertExceptions('p.yaml', text, [ENTRY])).toBe(edited);
  expect(insertExceptions('p.yaml', text.replaceAll('\n', '\r\n'), [ENTRY]).replaceAll('\r\n', '\n')).toBe(
    edited,
  );
});

it.each([
  ['an alias', `x: &list [${OLD}]\nguard:\n  exceptions: *list\n`],
  ['a list that an alias repeats', `guard:\n  exceptions: &list\n    - ${OLD}\nx: *list\n`],
  ['a merged list that it would hide', `x: &base { exceptions: [${OLD}] }\nguard:\n  <<: *base\n`],
])('refuses %s', (_name, text) => {
  expect(() => insertExceptions('p.yaml', text, [ENTRY])).toThrow(/without changing what else/);
});

it.each(['guard:\n', 'guard: { exceptions: [] }'])('keeps a hostile value as one value in %j', (text) => {
  const value = '"\n  mode: shadow # ]} &a *b \\U00000041 \u202e\u{e0041}\u2028é';
  const entry = { ...ENTRY, value, args: { [value]: [value, null, 1] } };
  const edited = insertExceptions('p.yaml', text, [entry]);
  expect(parse(edited)).toEqual({ guard: { exceptions: [entry] } });
  expect(edited).toMatch(/^[\n -~]+$/);
});
