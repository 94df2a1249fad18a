import type { MoveBlocker, ServerEntry } from '../server-entry.ts';

/** A client's settings that name a server or its command, neither of which the client sees behind the proxy. */
export interface ClientRules {
  /** Says why the client does not start this server, or lets none of its tools run. */
  whyDisabled(name: string, entry: ServerEntry): string | undefined;
  /** Finds a setting for an enabled server that would stop applying if the server moved. */
  lostByMoving(name: string): MoveBlocker | undefined;
}

export const NOT_APPROVED: MoveBlocker = {
  problem: "you have approved others of this project's servers, but not this one",
  fix: 'Approve it in the client, and install again.',
};

export function ruleToRewrite(rule: string, source: string): MoveBlocker {
  return {
    problem: `"${rule}" in ${source} names it, and would no longer match`,
    fix: "Rewrite that rule for the proxy's entry, or as a rule under `tools` in the policy, and install again.",
  };
}
