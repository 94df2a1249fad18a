import { validateFile } from '../../../util/files/index.ts';
import { fieldAt, fieldOf, MantletError, normalizeName } from '../../../util/index.ts';
import type { Case } from '../case.ts';
import { type CaseFile, mapCollectingErrors } from '../case-files.ts';
import { assertionsOf, type Dialogue, dialogueSchema } from './dialogue-schema.ts';

const DIALOGUE_KEYS = ['turns', 'case_assertions', 'supported_versions', 'initial_state'];

/** A file holds one case, a list, or a list under `cases` or, as in a page of an API, under `items`. */
function itemsOf(value: unknown): { item: unknown; at: PropertyKey[] }[] {
  const key = ['cases', 'items'].find((name) => Array.isArray(fieldOf(value, name)));
  const list = key ? fieldOf(value, key) : value;
  if (!Array.isArray(list)) return [{ item: value, at: [] }];
  return list.map((item, index) => ({ item, at: key ? [key, index] : [index] }));
}

export function holdsDialogues({ value }: CaseFile): boolean {
  return itemsOf(value).some(({ item }) => DIALOGUE_KEYS.some((key) => fieldOf(item, key) !== undefined));
}

export function caseOfDialogue(given: Dialogue, id: string, suite: string, origin: string): Case {
  // These fields change when a case is only saved again, which must not change its digest.
  const { created_at, updated_at, review_status, format, ...rest } = given;
  const turns = given.turns.map((turn, index) => ({ ...turn, position: index + 1 }));
  return {
    id,
    suite,
    origin,
    taskId: id,
    turns: turns.map(({ user_message, fixtures }) => ({ message: user_message, fixtures })) as Case['turns'],
    history: [],
    world: { files: {}, tools: [], fixtures: [] },
    allowedTools: turns.flatMap(({ fixtures }) => fixtures.map(({ tool_name }) => tool_name)),
    assertions: assertionsOf(given),
    tags: given.tags,
    supportedVersions: given.supported_versions,
    initialState: given.initial_state,
    dialogue: { ...rest, id, turns },
  };
}

/** A case with no id gets one from its name. A case that was rejected in review is left out. */
export async function loadDialogues(suite: string, files: CaseFile[]): Promise<Case[]> {
  const filesById = new Map<string, string>();
  const entries = files.flatMap((file) => itemsOf(file.value).map((entry) => ({ ...file, ...entry })));
  return mapCollectingErrors(entries, ({ file, locate, verbatim, item, at }) => {
    const dialogue = validateFile(dialogueSchema, item, {
      locate: (path) => locate([...at, ...path]),
      verbatim: () => fieldAt(verbatim(), at),
    });
    if (dialogue.review_status === 'rejected') return [];
    const id = dialogue.id ?? normalizeName(dialogue.name);
    if (filesById.has(id)) {
      const problem = `the id "${id}" is also used in ${filesById.get(id)}`;
      throw new MantletError(`${locate([...at, 'name'])}: ${problem}.`, {
        hint: 'Give each case an id of its own.',
      });
    }
    filesById.set(id, file);
    return [caseOfDialogue(dialogue, id, suite, file)];
  });
}
