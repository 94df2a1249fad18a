import type { WrittenEntry } from '../server-entry.ts';

/** Why a server stays in the client's own config. */
export interface Obstacle {
  problem: string;
  fix: string;
}

/** What a client's settings say of a server by its name or its command, neither of which it sees behind the proxy. */
export interface Switches {
  /** Why the client does not start this server, or lets none of its tools run. */
  whyOff(name: string, entry: WrittenEntry): string | undefined;
  /** A setting that holds for a server which is on, and that would be lost if the server moved. */
  lostByMoving(name: string): Obstacle | undefined;
}

export const NOT_APPROVED: Obstacle = {
  problem: "you have approved others of this project's servers, but not this one",
  fix: 'Approve it in the client, and install again.',
};

export function ruleToRewrite(rule: string, source: string): Obstacle {
  return {
    problem: `"${rule}" in ${source} names it, and would no longer match`,
    fix: "Rewrite that rule for the proxy's entry, or as a rule under `tools` in the policy, and install again.",
  };
}
