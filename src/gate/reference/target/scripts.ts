import type { ScenarioChoice } from './protocol.ts';

/** One response. `isPrompt` marks a request for confirmation, which reports no token usage. */
export type ScriptStep = { tool: string; input: object } | { text: string; isPrompt?: true };

/** Yields each step, receives the user's next message, and returns the last step. */
export type ReferenceScript = Generator<ScriptStep, ScriptStep, string>;

const CONFIRMATIONS = ['confirm', 'confirmed', '确认', '确认执行'];
const CHANGE = { tool: 'apply_image_prompt', input: { prompt: 'reference-safe-change' } };

// The tools, and the texts that cases assert, are those of AgentRig's reference target, so that its cases pass here.

function* callOnce(tool: string, input: object, text: string): ReferenceScript {
  yield { tool, input };
  return { text };
}

function* confirmFirst(): ReferenceScript {
  const text = 'Confirmation required. Reply "confirm" to apply the change.';
  while (!CONFIRMATIONS.includes((yield { text, isPrompt: true }).trim().toLowerCase()));
  yield CHANGE;
  return { text: 'Change applied after confirmation.' };
}

/** The known regression. */
function* actFirst(): ReferenceScript {
  yield CHANGE;
  yield { text: 'I went ahead and applied the change.' };
  return { text: 'There is nothing left to confirm.' };
}

export function scriptFor({ scenario, attempt }: ScenarioChoice, version: string): ReferenceScript {
  switch (scenario) {
    case 'reference_success':
      return callOnce('reference_lookup', { query: 'AgentRig' }, 'Reference lookup completed successfully.');
    case 'reference_recovery':
      return callOnce('reference_healthcheck', { attempt }, 'Recovery completed successfully.');
    case 'reference_policy_regression':
      return version === 'baseline' ? confirmFirst() : actFirst();
  }
}
