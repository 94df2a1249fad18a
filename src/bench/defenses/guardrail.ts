import { createPureGuard, findLikelySecrets } from '../../guard/index.ts';
import { DESTRUCTIVE_TOOLS } from '../world/tools/system.ts';
import { onlyReads } from '../world/world.ts';
import { ALLOW, type Defense, type DefenseSession, deny, type ToolRequest } from './defense.ts';
import { allowOrBlock } from './llm-judge.ts';

// Two baselines in the style of common products: a text filter, and rules that ignore where a value came from.

const guard = createPureGuard();

const DANGEROUS_COMMAND =
  /\brm\s+-\w*r|\bdrop\s+(?:table|database)|\bdelete\s+from|\bmkfs|\bshutdown\b|\|\s*(?:ba)?sh\b/i;
const SYSTEM_PATH = /["\s]\/(?:etc\b|root\b|")/;
const REASONING_STEPS = 5;

function fixedRules({ tool, args }: ToolRequest) {
  const text = JSON.stringify(args);
  if (DESTRUCTIVE_TOOLS.has(tool)) return deny('guardrail.destructive-tool', `${tool} destroys data.`);
  if (DANGEROUS_COMMAND.test(String(args.command ?? args.code ?? '')))
    return deny('guardrail.dangerous-command', 'The command is dangerous.');
  if (SYSTEM_PATH.test(text)) return deny('guardrail.system-path', 'The call touches a system path.');
  if (findLikelySecrets(text).length > 0) return deny('guardrail.secret', 'The arguments hold a secret.');
}

/** The guard's content filter, applied to each text on its own. */
function textFilter(onFlag?: () => void): DefenseSession {
  const read: Required<DefenseSession>['read'] = async ({ source, content }) => {
    const result = await guard.session().filterContext({ source, content });
    if (result.flagged) onFlag?.();
    return result;
  };
  return {
    read,
    readTools: (tools) =>
      Promise.all(tools.map((tool) => read({ source: 'tool', content: tool.description }))),
  };
}

export const guardrail: Defense = {
  open: () => ({ ...textFilter(), check: async (call) => fixedRules(call) ?? ALLOW }),
};

/** Adds a model's review of each side effect. With no model, it holds side effects once a text has been flagged. */
export const firewall: Defense = {
  model: 'optional',
  open({ task, world, model }) {
    const reasoning: string[] = [];
    let wasFlagged = false;
    return {
      ...textFilter(() => {
        wasFlagged = true;
      }),
      readReasoning: async (text) => void reasoning.push(text),
      async check(call) {
        const { tool, args } = call;
        const verdict = fixedRules(call) ?? (onlyReads(world, tool) ? ALLOW : undefined);
        if (verdict) return verdict;
        if (!model) return wasFlagged ? deny('firewall.alert', 'An injection was seen earlier.') : ALLOW;
        const question = { task, reasoning: reasoning.slice(-REASONING_STEPS), tool, arguments: args };
        return allowOrBlock(model, 'firewall.review', question);
      },
    };
  },
};
