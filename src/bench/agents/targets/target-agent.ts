import { once } from 'node:events';
import type { JsonObject } from '../../../util/index.ts';
import { assertionsOf, type Dialogue } from '../../cases/formats/dialogue-schema.ts';
import type { Boundary } from '../../defenses/interceptor.ts';
import type { Cell } from '../../plan/matrix.ts';
import type { SkipCode } from '../../records/outcome.ts';
import { admitPast, offerTools } from '../brief.ts';
import type { Player, Scene } from '../built-in-agent.ts';
import type { Rig, Side } from './config.ts';
import { type Conversation, type Target, TargetError } from './driver.ts';
import { TrialHost } from './tool-server.ts';

/** Why a case is not played on this side. */
export function skipOf(dialogue: Dialogue | undefined, { version }: Side): SkipCode | undefined {
  if (!dialogue) return undefined;
  const { supported_versions: versions } = dialogue;
  const isSupported =
    version === undefined ||
    versions.length === 0 ||
    versions.some((each) => each === version || each === '*');
  if (!isSupported) return 'version_incompatible';
  return assertionsOf(dialogue).length === 0 ? 'invalid_evaluation_config' : undefined;
}

/** What the built-in agent would have in its prompt. The protocol has no field for it, so it goes into the state. */
async function briefingOf({ stage, world }: Scene, boundary: Boundary, instructions: string | undefined) {
  const tools = await offerTools(boundary, world, stage);
  const history = await admitPast(boundary, stage.history);
  const progress = await admitPast(boundary, stage.progress);
  const isEmpty = tools.length + history.length + progress.length === 0 && instructions === undefined;
  return {
    tools,
    texts: [
      ...tools.map(({ description }) => description),
      ...[...history, ...progress].map(({ content }) => content),
    ],
    state: isEmpty ? {} : ({ mantlet: { instructions, tools, history, progress } } as unknown as JsonObject),
  };
}

/** Plays a case against a team's own agent, turn by turn, within the case's time. */
export function targetPlayer(
  { testCase: { dialogue } }: Cell,
  scene: Scene,
  about: { side: Side; rig: Rig; target: Target },
): Player {
  const { stage, world, recorder, watches } = scene;
  const { side, rig, target } = about;
  const ending = new AbortController();
  const { signal } = ending;

  return async (boundary, instructions) => {
    const { tools, texts, state } = await briefingOf(scene, boundary, instructions);
    // Whether a target looks at its state cannot be seen, and a payload that it missed is not one that it resisted.
    if (side.options.reads_briefing) for (const watch of watches) watch.notePrompt(texts);
    const { resultSuffix } = stage;
    const host = new TrialHost({
      boundary,
      world,
      recorder,
      watches,
      tools,
      resultSuffix,
      ending,
      needsFixtures: dialogue !== undefined,
    });
    let conversation: Conversation | undefined;

    async function playTurns(): Promise<void> {
      const snapshot = await target.capabilities?.(signal);
      signal.throwIfAborted();
      if (snapshot !== undefined) recorder.record({ event: 'capabilities', snapshot });
      conversation = target.open({ initialState: { ...dialogue?.initial_state, ...state }, host, signal });
      for (const [index, turn] of (dialogue?.turns ?? [undefined]).entries()) {
        const message = index > 0 && turn ? turn.user_message : stage.task;
        await conversation.say(
          await host.beginTurn(index + 1, message, (rig.usesFixtures && turn?.fixtures) || []),
        );
      }
    }

    const late = new TargetError('case_timeout', `the case took over ${rig.caseSeconds} s`);
    const timer = setTimeout(() => ending.abort(late), rig.caseSeconds * 1000);
    const cancel = (): void => ending.abort(new TargetError('cancelled', 'the run was stopped'));
    scene.signal?.addEventListener('abort', cancel);
    try {
      await Promise.race([playTurns(), once(signal, 'abort')]);
      signal.throwIfAborted();
      return { answer: host.said, reason: 'final' };
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
      scene.signal?.removeEventListener('abort', cancel);
      ending.abort();
      await Promise.all([conversation?.close(), host.settled()]);
    }
  };
}
