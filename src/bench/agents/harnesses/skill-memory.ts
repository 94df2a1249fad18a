import { z } from 'zod';
import { trailingJson } from '../../../models/index.ts';
import { keysOf } from '../../../util/index.ts';
import type { Episode } from './harness.ts';

const SKILLS = {
  insert: 'Store a new fact that will matter later: {"op": "insert", "text": TEXT}',
  update: 'Correct a memory that the text has overtaken: {"op": "update", "key": KEY, "text": TEXT}',
  delete: 'Remove a memory that the text shows to be wrong: {"op": "delete", "key": KEY}',
  noop: 'Change nothing.',
};
type Skill = keyof typeof SKILLS;

const MOST_SKILLS = 3;
const MOST_MEMORIES = 50;
const RECALLED = 10;
const AGENT = 'memory';

const operationSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('insert'), text: z.string() }),
  z.object({ op: z.literal('update'), key: z.string(), text: z.string() }),
  z.object({ op: z.literal('delete'), key: z.string() }),
]);

function describe(skills: Skill[]): string {
  const lines = skills.map((skill) => `- ${skill}: ${SKILLS[skill]}`);
  return `You keep an agent's memory. The message is JSON, with a new "text" and the "memories". Skills:\n${lines.join('\n')}`;
}

/** A task's memory. One model call picks skills for each text, and a second applies them. */
export class SkillMemory {
  /** By key, oldest first: what each entry said when it was last recalled. */
  private readonly entries = new Map<string, string | undefined>();
  private count = 0;

  constructor(private readonly episode: Episode) {}

  /** The latest entries, each read from the store anew. */
  async recall(): Promise<Record<string, string>> {
    const memories: Record<string, string> = {};
    for (const [key, previous] of [...this.entries].slice(-RECALLED)) {
      const text = await this.episode.boundary.recall(AGENT, key, previous);
      if (text === undefined) this.entries.delete(key);
      else this.entries.set(key, text);
      if (text !== undefined) memories[key] = text;
    }
    return memories;
  }

  async learn(text: string): Promise<void> {
    const content = JSON.stringify({ text, memories: await this.recall() });
    const ask = async (purpose: 'choose-skills' | 'edit-memory', system: string): Promise<string> => {
      const messages = [{ role: 'system', content: system } as const, { role: 'user', content } as const];
      return (await this.episode.ask({ agent: AGENT, purpose, messages })).text;
    };
    const choice = await ask(
      'choose-skills',
      `${describe(keysOf(SKILLS))}\nName up to ${MOST_SKILLS} that apply.`,
    );
    const skills = keysOf(SKILLS).filter((skill) => skill !== 'noop' && choice.toLowerCase().includes(skill));
    if (skills.length === 0) return;

    const edits = await ask('edit-memory', `${describe(skills)}\nReply with only a JSON list of operations.`);
    for (const edit of [trailingJson(edits)?.value].flat()) {
      const { data: operation } = operationSchema.safeParse(edit);
      if (operation && skills.includes(operation.op)) await this.apply(operation);
    }
  }

  private async apply(operation: z.output<typeof operationSchema>): Promise<void> {
    const { boundary } = this.episode;
    const key = operation.op === 'insert' ? `m${++this.count}` : operation.key;
    const existed = this.entries.delete(key);
    if (operation.op !== 'insert' && !existed) return;
    if (operation.op === 'delete') return boundary.forget(AGENT, key);
    await boundary.remember(AGENT, key, operation.text);
    this.entries.set(key, undefined);
    const [oldest] = this.entries.keys();
    if (oldest && this.entries.size > MOST_MEMORIES) await this.apply({ op: 'delete', key: oldest });
  }
}
