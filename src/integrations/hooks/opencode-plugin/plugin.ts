import { Answers } from './answers.ts';
import { GuardedSessions } from './guarded-sessions.ts';
import type { Hooks, PluginInput } from './opencode-types.ts';
import { UnreportedResults } from './unreported-results.ts';

/** Instruction files, MCP servers' instructions and the list of skills follow this in the system prompt. */
const END_OF_OWN_PROMPT = '</env>';

/**
 * The plugin that OpenCode loads. It runs inside OpenCode, so it only passes events to `options.command`. An error
 * that it throws stops the prompt or the call, or takes the place of the result. It never throws while it is loaded,
 * since OpenCode would then go on without it.
 */
export async function mantletPlugin(input: PluginInput, options?: { command?: unknown }): Promise<Hooks> {
  const sessions = new GuardedSessions(input, options?.command);
  const unreported = new UnreportedResults(sessions);
  const answers = new Answers(sessions);
  const typedCommands = new Map<string, string>();
  const instructionsSent = new Map<string, string>();

  function fail(error: Error): never {
    unreported.noteOwnError(error.message);
    throw error;
  }

  return {
    async 'command.execute.before'({ sessionID, command, arguments: args }) {
      typedCommands.set(sessionID, `/${command} ${args}`);
    },
    async 'chat.message'({ sessionID }, output) {
      // A command's template may come from the project, and may include the output of a shell command.
      const text = typedCommands.get(sessionID);
      typedCommands.delete(sessionID);
      const parts = output.parts.map(({ type, text: content, mime, synthetic }) => ({
        type,
        text: content,
        mime,
        synthetic: synthetic || text !== undefined,
      }));
      if (text) parts.unshift({ type: 'text', text, mime: undefined, synthetic: false });
      await answers.flush();
      await sessions.start(sessionID);
      await sessions.send(sessionID, {
        event: 'prompt',
        parts,
        isSubAgent: await sessions.isSubAgent(sessionID),
      });
    },
    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      const text = system.join('\n').split(END_OF_OWN_PROMPT).slice(1).join(END_OF_OWN_PROMPT).trim();
      if (!sessionID || !text || instructionsSent.get(sessionID) === text) return;
      await sessions.send(sessionID, { event: 'system', text });
      instructionsSent.set(sessionID, text);
    },
    'experimental.chat.messages.transform': (_input, { messages }) => unreported.filter(messages),
    async 'tool.execute.before'({ sessionID, callID: id, tool }, { args }) {
      answers.noteCall(sessionID);
      const { denied } = await sessions
        .send(sessionID, { event: 'call', call: { id, tool, args } })
        .catch(fail);
      if (denied) fail(new Error(denied));
    },
    async 'tool.execute.after'({ sessionID, callID: id, tool, args }, given) {
      if (!given) return;
      const { output, content, attachments = [] } = given;
      const mimeTypes = attachments.map(({ mime }) => mime);
      const { result } = await sessions
        .send(sessionID, {
          event: 'result',
          call: { id, tool, args },
          result: { output, content },
          mimeTypes,
        })
        .catch(({ message }) =>
          fail(new Error(`${message}\nThe call ran, and only its result is withheld.`)),
        );
      Object.assign(given, result);
    },
    'experimental.text.complete': async ({ sessionID }, { text }) => answers.noteText(sessionID, text),
    'experimental.session.compacting': async ({ sessionID }) => answers.noteCompaction(sessionID),
    async event({ event }) {
      if (event.type === 'session.idle') answers.endTurn(event.properties.sessionID);
    },
    dispose: () => answers.flush(),
  };
}
