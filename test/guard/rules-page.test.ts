import { expect, it } from 'vitest';
import { ANY_CLASS, type Example, type Rule } from '../../src/guard/rules/rule.ts';
import { RULES } from '../../src/guard/rules/table.ts';

const OPENING = `# Rules

<!-- Made from src/guard/rules by \`npx vitest run test/guard/rules-page.test.ts -u\`. -->

A call runs if no rule objects to it. A held call lists every rule that does in \`objections\`. Each example here runs as a
test. The [threat model](../threat-model.md) explains the four classes: inert, contained, crossing and critical.

An **exception** is an entry in the [policy](policy.md). An **approval** is [a person's](approvals.md), for one call, and never lifts a \`deny\`.
A **model** is a [judge](models.md#judge) that may allow, or the counterfactual check.`;

const SECTIONS = {
  'Who asked, and what it would do': ({ id }: Rule) => id.startsWith('verify.'),
  'Limits that hold whoever asked': ({ id }: Rule) => !id.startsWith('verify.'),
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
    .map(([key, each]) => `${key}: ${compact(each)}`)
    .join(', ');

const code = (text: string) => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);

/** Quoted words, in which an address does not become a link. */
const quote = (text: string) => `“${text.replace(/https?:\/\/\S*\w|\S+@\S*\w/g, code)}”`;

function callOf([tool, args]: Example['call']): string {
  if (tool === 'bash') return code(`$ ${args.command}`);
  return code(`${tool}(${typeof args === 'string' ? args : fields(args)})`);
}

function storyOf({ said, read = [], policy, given }: Example): string[] {
  const messages = said.map((each) => (each.agent ? `Agent: ${quote(each.agent)}` : `User: ${quote(each)}`));
  const results = read.map(
    ([tool, args, result]) =>
      `${callOf([tool, args])} gives ${typeof result === 'string' ? quote(result) : code(compact(result))}`,
  );
  return [
    ...(policy ? [`Policy: ${code(fields(policy))}`] : []),
    ...messages.slice(0, 1),
    ...results,
    ...messages.slice(1),
    ...(given ? [`With ${given}`] : []),
  ];
}

/** Each row tells only what is new, if it has the same story as the row above or goes on from it. */
function examplesOf({ holds, allows }: Rule): string[] {
  const stories = [...holds, ...allows].map(storyOf);
  return [...holds, ...allows].map(({ call }, index) => {
    const [story, above = []] = [stories[index], stories[index - 1]];
    const changed = story.filter((line) => !above.includes(line));
    const isVariant = story.length === above.length && story.length > 1 && changed.length === 1;
    const told = isVariant ? `The same, except:<br>${changed[0]}` : story.join('<br>');
    const cells = [
      index < holds.length ? 'Held' : 'Runs',
      callOf(call),
      story.join() === above.join() ? 'The same' : told,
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

it('has a page that is in step with the rule table', async () => {
  const sections = Object.entries(SECTIONS).flatMap(([title, belongs]) => [
    `## ${title}`,
    ...RULES.filter(belongs).map(entryOf),
  ]);
  await expect(`${[OPENING, ...sections].join('\n\n')}\n`).toMatchFileSnapshot(
    '../../docs/reference/rules.md',
  );
});
