import { validateFile } from '../../../util/files/index.ts';
import { fieldAt, fieldOf, MantletError, plainName } from '../../../util/index.ts';
import type { Case } from '../case.ts';
import { type CaseFile, collect } from '../case-files.ts';
import { caseOf, soundDialogueSchema } from '../dialogues/read-dialogue.ts';

/** One case, a list, or a list under `cases` or, as in a page of an API, under `items`. */
function itemsOf(value: unknown): { item: unknown; at: PropertyKey[] }[] {
  const key = ['cases', 'items'].find((each) => Array.isArray(fieldOf(value, each)));
  const list = key ? fieldOf(value, key) : value;
  if (!Array.isArray(list)) return [{ item: value, at: [] }];
  return list.map((item, index) => ({ item, at: key ? [key, index] : [index] }));
}

const OWN_KEYS = ['turns', 'case_assertions', 'supported_versions', 'initial_state'];

export function holdsDialogues({ value }: CaseFile): boolean {
  return itemsOf(value).some(({ item }) => OWN_KEYS.some((key) => fieldOf(item, key) !== undefined));
}

/** A case with no id is known by its name. One that was rejected in review is left out. */
export async function loadDialogues(suite: string, files: CaseFile[]): Promise<Case[]> {
  const places = new Map<string, string>();
  const entries = files.flatMap((file) => itemsOf(file.value).map((each) => ({ ...file, ...each })));
  const cases = await collect(entries, async ({ file, locate, verbatim, item, at }) => {
    const dialogue = validateFile(soundDialogueSchema, item, {
      locate: (path) => locate([...at, ...path]),
      verbatim: () => fieldAt(verbatim(), at),
    });
    if (dialogue.review_status === 'rejected') return [];
    const id = dialogue.id ?? plainName(dialogue.name);
    const twin = places.get(id);
    if (twin) {
      throw new MantletError(`${locate([...at, 'name'])}: the id "${id}" is also used in ${twin}.`, {
        hint: 'Give each case an id of its own.',
      });
    }
    places.set(id, file);
    return caseOf(dialogue, { id, suite, origin: file });
  });
  return cases.flat();
}
