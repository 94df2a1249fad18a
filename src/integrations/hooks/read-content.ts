import type { ContextInput } from '../../guard/index.ts';
import type { LiveSession } from '../../sessions/index.ts';
import { exceededLimit, toJsonText } from '../../util/index.ts';

/** More than any client gives its model of one result. Inspecting 50 MB would keep the agent waiting for a minute. */
const MAX_CHARACTERS = 1_000_000;
const LIMITS = { characters: MAX_CHARACTERS, depth: Number.POSITIVE_INFINITY };

/**
 * Gives the guard content that the model gets, and returns it filtered. A hook cannot always withhold content, so
 * whatever the guard could not inspect counts as unseen.
 */
export async function readHookContent(
  session: LiveSession,
  input: ContextInput,
  unseen?: string,
): Promise<unknown> {
  if (unseen !== undefined) await session.recordUnseen(`the conversation has ${unseen}`);
  if (exceededLimit(input.content, LIMITS)) {
    // A client shows the start or the end of a long result.
    const text = typeof input.content === 'string' ? input.content : toJsonText(input.content);
    const content = `${text.slice(0, MAX_CHARACTERS / 4)}\n${text.slice(-MAX_CHARACTERS / 4)}`;
    await session.filterContext({ ...input, content });
    await session.recordUnseen('a result was too large to inspect in full');
    return input.content;
  }
  const { content, findings } = await session.filterContext(input);
  const isWithheld = findings.some(({ rule }) => rule === 'inform.error' || rule === 'inform.too-large');
  if (isWithheld) await session.recordUnseen('a result could not be inspected');
  return content;
}
