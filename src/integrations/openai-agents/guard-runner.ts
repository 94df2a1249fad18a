import { AgentsError, type Runner, RunState } from '@openai/agents';
import { MantletError } from '../../util/index.ts';
import {
  type AdapterOptions,
  type AdapterSettings,
  AgentConversation,
  resolveAdapterOptions,
} from '../frameworks/index.ts';
import { type AnyAgent, guardAgent } from './guard-agent.ts';
import { guardedModelsOf } from './guard-model.ts';
import { currentRun, GuardedRun } from './guarded-run.ts';
import { markingNewMessages } from './handoffs.ts';
import {
  type AnyState,
  conversationIn,
  guardRestoredTools,
  readResumed,
  saveInState,
  startComputerActions,
} from './run-state.ts';

type Run = (
  agent: AnyAgent,
  input: unknown,
  options?: object,
) => Promise<{ state: AnyState; completed?: Promise<void> }>;

const guardedRunners = new WeakSet<Runner>();

function conversationFor(settings: AdapterSettings, state: AnyState | undefined): AgentConversation {
  const outer = currentRun.getStore();
  // A run that begins before any tool has, as in an input guardrail, is not a sub-agent.
  if (outer?.calls.hasStarted) return outer.conversation;
  return state ? conversationIn(state, settings) : new AgentConversation(settings);
}

async function runAndSave(run: GuardedRun, start: () => ReturnType<Run>): ReturnType<Run> {
  try {
    const result = await start();
    const save = () => saveInState(result.state, run);
    if (result.completed) result.completed.then(save, save);
    else save();
    return result;
  } catch (error) {
    // The SDK lets a run that failed be resumed, as after too many turns.
    if (error instanceof AgentsError && error.state) saveInState(error.state as AnyState, run);
    throw error;
  }
}

/** Guards every run of this runner, and returns it. Each run has a session of its own, so one runner can serve every user. */
export function guardRunner<Given extends Runner>(runner: Given, options: AdapterOptions = {}): Given {
  const settings = resolveAdapterOptions('guardRunner', options);
  if (typeof runner?.run !== 'function' || guardedRunners.has(runner)) {
    throw new MantletError('guardRunner needs a Runner that is not guarded yet.', {
      hint: 'Write guardRunner(new Runner(), options).',
    });
  }
  guardedRunners.add(runner);
  Object.assign(runner.config, guardedModelsOf(runner.config));
  runner.config.handoffInputFilter &&= markingNewMessages(runner.config.handoffInputFilter);
  const ownRun = runner.run.bind(runner) as Run;

  const guardedRun: Run = async (agent, input, runOptions) => {
    const state = input instanceof RunState ? input : undefined;
    const run = new GuardedRun(settings, conversationFor(settings, state));
    return currentRun.run(run, async () => {
      guardAgent(agent);
      if (state) {
        guardRestoredTools(state, run);
        await readResumed(state, run);
        await startComputerActions(state, run);
      }
      return runAndSave(run, () => ownRun(agent, input, runOptions));
    });
  };
  return Object.assign(runner, { run: guardedRun });
}
