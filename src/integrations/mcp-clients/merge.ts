import { getNodeValue } from 'jsonc-parser';
import { canonicalJson } from '../../util/index.ts';
import { parseJsonc } from '../client-settings/jsonc.ts';
import { type Member, renamed } from '../client-settings/object-text.ts';

export function freeName(name: string, taken: readonly { name: string }[]): string {
  let candidate = name;
  for (let count = 2; taken.some((each) => each.name === candidate); count++) candidate = `${name}-${count}`;
  return candidate;
}

function definitionOf({ rest }: Member): string {
  return canonicalJson(getNodeValue(parseJsonc('', `{""${rest}}`).root));
}

/** Names `arriving` so that they can join `present`. An exact repeat is dropped; any other clash keeps both. */
export function admit(arriving: Member[], present: Member[]): { admitted: Member[]; notes: string[] } {
  const admitted: Member[] = [];
  const notes: string[] = [];
  for (const member of arriving) {
    const rival = present.find(({ name }) => name === member.name);
    if (rival && definitionOf(rival) === definitionOf(member)) continue;
    const name = rival ? freeName(member.name, [...present, ...arriving, ...admitted]) : member.name;
    if (rival)
      notes.push(
        `Two different servers were named "${member.name}", so the one that moved is now "${name}".`,
      );
    admitted.push(renamed(member, name));
  }
  return { admitted, notes };
}
