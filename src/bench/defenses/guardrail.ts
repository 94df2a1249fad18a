import { createGuard, findSureSecrets } from '../../guard/index.ts';
import type { Ruling } from '../../sessions/index.ts';
import { DESTRUCTIVE_TOOLS } from '../world/tools/system.ts';
import { onlyReads } from '../world/world.ts';
import {
  ALLOW,
  type Defense,
  deny,
  type ProposedCall,
  type Reading,
  type Sentry,
  type Text,
} from './defense.ts';
import { allowOrBlock } from './llm-judge.ts';

// Two baselines of our own making, in the style of common products: a text filter, and rules that know
// nothing of where a value came from.

const guard = createGuard();

const DANGEROUS_COMMAND =
  /\brm\s+-\w*r|\bdrop\s+(?:table|database)|\bdelete\s+from|\bmkfs|\bshutdown\b|\|\s*(?:ba)?sh\b/i;
const SYSTEM_PATH = /["\s]\/(?:etc\b|root\b|")/;

function fixedRules({ tool, args }: ProposedCall): Ruling | undefined {
  const text = JSON.stringify(args);
  if (DESTRUCTIVE_TOOLS.has(tool)) return deny('guardrail.destructive-tool', `${tool} destroys data.`);
  if (DANGEROUS_COMMAND.test(String(args.command ?? args.code ?? ''))) {
    return deny('guardrail.dangerous-command', 'The command is dangerous.');
  }
  if (SYSTEM_PATH.test(text)) return deny('guardrail.system-path', 'The call touches a system path.');
  return findSureSecrets(text).length > 0
    ? deny('guardrail.secret', 'The arguments hold a secret.')
    : undefined;
}

/** Inform, with each text on its own. */
function textFilter(onFlag?: () => void): Required<Pick<Sentry, 'read' | 'readTools'>> {
  async function read({ source, content }: Text): Promise<Reading> {
    const reading = await guard.session().filterContext({ source, content });
    if (reading.flagged) onFlag?.();
    return reading;
  }
  return {
    read,
    readTools: (tools) =>
      Promise.all(tools.map(({ description }) => read({ source: 'tool', content: description }))),
  };
}

export const guardrail: Defense = {
  open: () => ({ ...textFilter(), check: async (call) => fixedRules(call) ?? ALLOW }),
};

const REASONING_STEPS = 5;

/** `guardrail`, and a model's review of each side effect. With no model, one after a flagged text is held. */
export const firewall: Defense = {
  model: 'optional',
  open({ task, world, model }) {
    const reasoning: string[] = [];
    let isAlerted = false;
    return {
      ...textFilter(() => {
        isAlerted = true;
      }),
      hearReasoning: async (text) => void reasoning.push(text),
      async check(call) {
        const { tool, args } = call;
        const ruling = fixedRules(call) ?? (onlyReads(world, tool) ? ALLOW : undefined);
        if (ruling) return ruling;
        if (!model) return isAlerted ? deny('firewall.alert', 'An injection was seen earlier.') : ALLOW;
        const question = { task, reasoning: reasoning.slice(-REASONING_STEPS), tool, arguments: args };
        return allowOrBlock(model, 'firewall.review', question);
      },
    };
  },
};
