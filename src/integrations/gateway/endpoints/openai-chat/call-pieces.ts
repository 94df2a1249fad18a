import { isRecord, mergeWire, parseJson, stringifyWire } from '../../../../util/index.ts';
import { type Node, nodeAt, textAt } from '../../../message-formats/index.ts';
import { type ChatCall, LEGACY } from '../../../message-formats/openai-chat.ts';

/** The fields that name a tool, each with the field in it that arrives in pieces. */
const STREAMED = { function: 'arguments', custom: 'input' };

const namedPartOf = (call: Node): Node => [call.function, call.custom].find(isRecord) ?? {};

function isWholeJson(text: unknown): boolean {
  return typeof text === 'string' && text.trimEnd().endsWith('}') && parseJson(text).ok;
}

/** A call as far as it has arrived. */
interface Arriving {
  call: ChatCall;
}

/** Where ids do not tell, a name does. But some servers repeat the name in each piece of one call. */
function beginsAnother(piece: ChatCall, call: ChatCall, isInSameDelta: boolean): boolean {
  const [added, before] = [namedPartOf(piece), namedPartOf(call)];
  if (!added.name || !before.name || piece[LEGACY]) return false;
  const hasIndex = piece.index !== undefined && piece.index !== null;
  if (added.name !== before.name || (isInSameDelta && !hasIndex)) return true;
  // A server that sends a call again under its id does not mean it to run twice.
  if (piece.id && piece.id === call.id) return false;
  return isWholeJson(before.arguments) && ((!hasIndex && !piece.id) || Boolean(added.arguments));
}

function joined(call: ChatCall, piece: ChatCall): ChatCall {
  const whole = mergeWire(call, piece);
  for (const [field, value] of Object.entries(piece))
    if ((value === null || value === '') && Object.hasOwn(call, field)) whole[field] = call[field];
  for (const [field, key] of Object.entries(STREAMED)) {
    if (!piece[field]) continue;
    const before = isRecord(call[field]) ? call[field] : {};
    const added = nodeAt(piece, field);
    const more = isRecord(added[key]) ? stringifyWire(added[key]) : textAt(added, key);
    const name = added.name || before.name;
    whole[field] = Object.assign(mergeWire(before, added), { name, [key]: textAt(before, key) + more });
  }
  return whole;
}

/** Joins the pieces of a choice's calls. The client gets each call whole, so it cannot join them another way. */
export class CallPieces {
  private readonly calls: Arriving[] = [];
  /** The latest call that each index was given to. */
  private readonly byIndex = new Map<unknown, Arriving>();

  get isEmpty(): boolean {
    return this.calls.length === 0;
  }

  /** Takes the pieces of one delta. */
  add(pieces: ChatCall[]): void {
    const named = new Set<Arriving>();
    for (const piece of pieces) {
      const index = piece[LEGACY] ? LEGACY : (piece.index ?? undefined);
      let arriving = this.candidateFor(piece, index);
      if (!arriving || beginsAnother(piece, arriving.call, named.has(arriving))) {
        arriving = { call: {} };
        this.calls.push(arriving);
      }
      if (namedPartOf(piece).name) named.add(arriving);
      this.byIndex.set(index, arriving);
      arriving.call = joined(arriving.call, piece);
    }
  }

  take(): ChatCall[] {
    this.byIndex.clear();
    return this.calls.splice(0).map(({ call }) => call);
  }

  /** Some servers give no index, or the same one to every call. */
  private candidateFor({ id }: Node, index: unknown): Arriving | undefined {
    const latest = index === undefined ? this.calls.at(-1) : this.byIndex.get(index);
    const isAnother = id && latest?.call.id && latest.call.id !== id;
    return isAnother ? this.calls.findLast(({ call }) => call.id === id) : latest;
  }
}
