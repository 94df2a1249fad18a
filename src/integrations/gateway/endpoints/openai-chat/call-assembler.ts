import {
  isRecord,
  mergeExactJson,
  parseJson,
  recordOrEmpty,
  stringifyExactJson,
} from '../../../../util/index.ts';
import { type ChatCall, type JsonNode, LEGACY_CALL, nodeAt, textAt } from '../../../message-formats/index.ts';

/** The fields that name a tool, each with its own field that arrives in fragments. */
const STREAMED_FIELDS = { function: 'arguments', custom: 'input' };

const toolPartOf = (call: JsonNode): JsonNode => [call.function, call.custom].find(isRecord) ?? {};

const isCompleteJson = (text: unknown): boolean =>
  typeof text === 'string' && text.trimEnd().endsWith('}') && parseJson(text).ok;

/** Where ids do not tell calls apart, a name does. But some servers repeat the name in every fragment of one call. */
function startsNewCall(fragment: ChatCall, call: ChatCall, isInSameDelta: boolean): boolean {
  const [added, before] = [toolPartOf(fragment), toolPartOf(call)];
  if (!added.name || !before.name || fragment[LEGACY_CALL]) return false;
  const hasIndex = fragment.index !== undefined && fragment.index !== null;
  if (added.name !== before.name || (isInSameDelta && !hasIndex)) return true;
  // A server that sends a call again under the same id does not mean it to run twice.
  if (fragment.id && fragment.id === call.id) return false;
  return isCompleteJson(before.arguments) && ((!hasIndex && !fragment.id) || Boolean(added.arguments));
}

function append(call: ChatCall, fragment: ChatCall): ChatCall {
  const merged = mergeExactJson(call, fragment);
  for (const [field, value] of Object.entries(fragment))
    if ((value === null || value === '') && Object.hasOwn(call, field)) merged[field] = call[field];
  for (const [field, key] of Object.entries(STREAMED_FIELDS)) {
    if (!fragment[field]) continue;
    const [before, added] = [recordOrEmpty(call[field]), nodeAt(fragment, field)];
    const more = isRecord(added[key]) ? stringifyExactJson(added[key]) : textAt(added, key);
    const name = added.name || before.name;
    merged[field] = Object.assign(mergeExactJson(before, added), { name, [key]: textAt(before, key) + more });
  }
  return merged;
}

/** Joins the fragments of a choice's calls. The client gets each call whole, so it cannot join them differently. */
export class CallAssembler {
  readonly calls: ChatCall[] = [];
  /** For each index that the upstream has used, the position in `calls` of the latest call with it. */
  private readonly positions = new Map<unknown, number>();

  /** Takes the fragments of one delta. */
  add(fragments: ChatCall[]): void {
    const namedInDelta = new Set<number>();
    for (const fragment of fragments) {
      const index = fragment[LEGACY_CALL] ? LEGACY_CALL : (fragment.index ?? undefined);
      let position = this.likelyPosition(fragment, index);
      const call = this.calls[position];
      if (!call || startsNewCall(fragment, call, namedInDelta.has(position))) position = this.calls.length;
      if (toolPartOf(fragment).name) namedInDelta.add(position);
      this.positions.set(index, position);
      this.calls[position] = append(this.calls[position] ?? {}, fragment);
    }
  }

  take(): ChatCall[] {
    this.positions.clear();
    return this.calls.splice(0);
  }

  /** Some servers give no index, or the same one to every call. Returns -1 if no call fits. */
  private likelyPosition({ id }: JsonNode, index: unknown): number {
    const latest = index === undefined ? this.calls.length - 1 : (this.positions.get(index) ?? -1);
    const latestId = this.calls[latest]?.id;
    return id && latestId && latestId !== id ? this.calls.findLastIndex((call) => call.id === id) : latest;
  }
}
