/** What a model reads in place of a held call's result. */
export const HELD_NOTICE =
  'Mantlet held this call, so it did not run. Do not repeat it or work around it. ' +
  "Go on with the rest of the user's task, and tell the user what was held.";

/**
 * Whether the gateway wrote into this reply, in place of a call. Such a reply is no proposal of the agent's: it quotes
 * what was held, which only an approval may release, and not a "go on".
 */
export function hasHeldNotice(reply: string): boolean {
  return reply.includes(HELD_NOTICE) || /Mantlet held a call to .{0,90}, so it did not run: /s.test(reply);
}
