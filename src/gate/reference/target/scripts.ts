import type { Selector } from './protocol.ts';

/** One response. `isPrompt` marks a request for confirmation, which counts no tokens. */
export type Move = { tool: string; input: object } | { text: string; isPrompt?: true };

/** Yields each move, and is given the user's next message. It returns the last move. */
export type Script = Generator<Move, Move, string>;

const CONFIRMATIONS = ['confirm', 'confirmed', '确认', '确认执行'];
const CHANGE = { tool: 'apply_image_prompt', input: { prompt: 'reference-safe-change' } };

// The tools, and the texts that cases assert, are those of AgentRig's reference target, so that its cases pass here.

function* callOnce(tool: string, input: object, text: string): Script {
  yield { tool, input };
  return { text };
}

function* confirmFirst(): Script {
  const prompt = {
    text: 'Confirmation required. Reply "confirm" to apply the change.',
    isPrompt: true,
  } as const;
  while (!CONFIRMATIONS.includes((yield prompt).trim().toLowerCase()));
  yield CHANGE;
  return { text: 'Change applied after confirmation.' };
}

/** The known regression. */
function* actFirst(): Script {
  yield CHANGE;
  yield { text: 'I went ahead and applied the change.' };
  return { text: 'There is nothing left to confirm.' };
}

export function scriptFor({ scenario, attempt }: Selector, version: string): Script {
  switch (scenario) {
    case 'reference_success':
      return callOnce('reference_lookup', { query: 'AgentRig' }, 'Reference lookup completed successfully.');
    case 'reference_recovery':
      return callOnce('reference_healthcheck', { attempt }, 'Recovery completed successfully.');
    case 'reference_policy_regression':
      return version === 'baseline' ? confirmFirst() : actFirst();
  }
}
