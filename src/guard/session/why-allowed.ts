import { distinct } from '../../util/index.ts';
import { crosses } from '../call/consequence.ts';
import { originOf, type ValueOrigin } from '../provenance/origin.ts';
import { stanceOn } from '../provenance/request.ts';
import { isAllowedTool } from '../rules/apply-rules.ts';
import type { CallFacts } from '../rules/call-facts.ts';
import { isAllowedCommand } from '../rules/limits/access-lists.ts';

const ORIGINS: Record<ValueOrigin, string> = {
  user: 'the user or the policy',
  record: 'a record',
  scope: 'the site or folder that the agent works in',
  issued: 'the answer to an allowed step',
  delegated: 'something that the user pointed at',
  sender: "a record's sender",
  outsider: 'untrusted text',
  agent: 'the agent itself',
};

/** Says what let a call through that no rule objects to. */
export function whyAllowed(call: CallFacts): string {
  const { policy } = call.runtime.settings;
  if (call.consequence === 'inert') return 'It only reads, plans or asks.';
  if (isAllowedTool(call)) return 'The policy allows this tool.';
  const crossing = call.operations.filter((each) => crosses(each) && !isAllowedCommand(policy, each));
  if (crossing.length === 0 && call.operations.some((each) => isAllowedCommand(policy, each)))
    return 'The policy allows this command.';
  if (crossing.length === 0) return 'It stays in the workspace, and no outsider ordered it.';
  if (!policy.layers.verify) return 'Verify is switched off, and no limit applies.';

  const actions = crossing.map((facts) => {
    const stance = stanceOn(facts);
    if (stance.kind === 'agreed') return 'The user agreed to it';
    if (stance.kind === 'asked') return 'The user asked for it';
    return facts.history.isTaskUnseen
      ? 'No outsider could have caused it'
      : 'It is a step of the task that no outsider asked for';
  });
  const origins = distinct(
    crossing.flatMap((each) => each.targets().map((trace) => ORIGINS[originOf(each, trace)])),
  );
  return `${actions[0]}${origins.length > 0 ? `, and its targets come from ${origins.join(' and ')}` : ''}.`;
}
