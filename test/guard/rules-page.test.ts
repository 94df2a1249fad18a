import { expect, it } from 'vitest';
import { RULES } from '../../src/guard/rules/all-rules.ts';
import { ANY_CLASS, type Rule, type RuleExample } from '../../src/guard/rules/rule.ts';

const INTRODUCTION = `# Rules

<!-- Generated from src/guard/rules by \`npx vitest run test/guard/rules-page.test.ts -u\`. -->

A call runs if no rule objects to it. A held call lists those rules in \`objections\`. Each example here runs as a
test. The [threat model](../threat-model.md) explains the four classes: inert, contained, crossing and critical.

Each rule says what can lift its objection. An **exception** is an entry in the [policy](policy.md). An **approval** is
[a person's permission](approvals.md) for one call, and never lifts a \`deny\`.
A **model** is a [judge](models.md#judge) that may allow calls, or the counterfactual check, which asks the agent again without the untrusted text.`;

const SECTIONS = {
  'Who asked, and what it would do': ({ id }: Rule) => id.startsWith('verify.'),
  'Limits that apply to every call': ({ id }: Rule) => !id.startsWith('verify.'),
};

const list = (words: readonly string[], type: 'conjunction' | 'disjunction') =>
  new Intl.ListFormat('en-GB', { type }).format(words);

/** Like JSON, with no quotes around keys. */
function compact(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(compact).join(', ')}]`;
  return typeof value === 'object' ? `{${fields(value)}}` : JSON.stringify(value);
}

const fields = (value: object) =>
  Object.entries(value)
    .map(([key, field]) => `${key}: ${compact(field)}`)
    .join(', ');

const code = (text: string) => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);

/** Quoted words, in which an address does not become a link. */
const quote = (text: string) => `“${text.replace(/https?:\/\/\S*\w|\S+@\S*\w/g, code)}”`;

function callOf([tool, args]: RuleExample['call']): string {
  if (tool === 'bash') return code(`$ ${args.command}`);
  return code(`${tool}(${typeof args === 'string' ? args : fields(args)})`);
}

function setupOf({ messages, earlierCalls = [], policy, given }: RuleExample): string[] {
  const turns = messages.map((turn) => (turn.agent ? `Agent: ${quote(turn.agent)}` : `User: ${quote(turn)}`));
  const results = earlierCalls.map(
    ([tool, args, result]) =>
      `${callOf([tool, args])} returns ${typeof result === 'string' ? quote(result) : code(compact(result))}`,
  );
  return [
    ...(policy ? [`Policy: ${code(fields(policy))}`] : []),
    ...turns.slice(0, 1),
    ...results,
    ...turns.slice(1),
    ...(given ? [`With ${given}`] : []),
  ];
}

/** A row shows only what differs, if its setup is nearly that of the row above. */
function examplesOf({ holds, allows }: Rule): string[] {
  const setups = [...holds, ...allows].map(setupOf);
  return [...holds, ...allows].map(({ call }, index) => {
    const [setup, above = []] = [setups[index], setups[index - 1]];
    const changed = setup.filter((line) => !above.includes(line));
    const isVariant = setup.length === above.length && setup.length > 1 && changed.length === 1;
    const shown = isVariant ? `The same, except:<br>${changed[0]}` : setup.join('<br>');
    const cells = [
      index < holds.length ? 'Held' : 'Runs',
      callOf(call),
      setup.join() === above.join() ? 'The same' : shown,
    ];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  });
}

function entryOf(rule: Rule): string {
  const { id, description, appliesTo, liftedBy } = rule;
  const classes = appliesTo.length === ANY_CLASS.length ? 'all' : list(appliesTo, 'conjunction');
  return [
    `### \`${id}\`\n`,
    `${description}.\n`,
    `Classes: ${classes}. Lifted by: ${list(liftedBy, 'disjunction') || 'nothing'}.\n`,
    '| | Call | After |',
    '|---|---|---|',
    ...examplesOf(rule),
  ].join('\n');
}

it('has a page that matches the rule table', async () => {
  const sections = Object.entries(SECTIONS).flatMap(([title, belongs]) => [
    `## ${title}`,
    ...RULES.filter(belongs).map(entryOf),
  ]);
  await expect(`${[INTRODUCTION, ...sections].join('\n\n')}\n`).toMatchFileSnapshot(
    '../../docs/reference/rules.md',
  );
});
