import type { JsonNode } from '../../message-formats/index.ts';
import type { GuardedSessions } from './guarded-sessions.ts';
import type { Message, ToolPart } from './opencode-types.ts';

/** Where a part has the text that the model gets, if `tool.execute.after` did not give that. */
function unreportedField({ state }: ToolPart, isModelsCall: boolean): [JsonNode, string] | undefined {
  if (state.status === 'completed') return isModelsCall ? undefined : [state, 'output'];
  if (state.status !== 'error') return undefined;
  return state.metadata?.interrupted && state.metadata.output ? [state.metadata, 'output'] : [state, 'error'];
}

/** Filters the results that have no event of their own: a failed call's error, and the output of a user's `!` command. */
export class UnreportedResults {
  private readonly startedAt = Date.now();
  private readonly ownErrors = new Set<string>();
  /** By part. OpenCode stores the original, so each request is filtered again. */
  private readonly filtered = new Map<string, unknown>();

  constructor(private readonly sessions: GuardedSessions) {}

  /** An error that the plugin throws becomes the call's result. */
  noteOwnError(message: string): void {
    this.ownErrors.add(message);
  }

  async filter(messages: Message[]): Promise<void> {
    for (const { parts } of messages) {
      const isModelsCall = parts.some(({ type }) => type === 'step-start');
      for (const part of parts) if (part.type === 'tool') await this.filterPart(part, isModelsCall);
    }
  }

  private async filterPart(part: ToolPart, isModelsCall: boolean): Promise<void> {
    const [parent, key] = unreportedField(part, isModelsCall) ?? [];
    if (!parent || !key) return;
    const output = String(parent[key] ?? '');
    if (this.isOwnError(part, output)) return;
    if (!this.filtered.has(part.id)) {
      const call = { id: part.callID, tool: part.tool, args: part.state.input };
      const { result } = await this.sessions.send(part.sessionID, {
        event: 'result',
        call,
        result: { output },
      });
      this.filtered.set(part.id, result?.output);
    }
    parent[key] = this.filtered.get(part.id) ?? parent[key];
  }

  /** A tool can forge the wording, so that counts only for an error that an earlier run has already looked at. */
  private isOwnError({ state }: ToolPart, error: string): boolean {
    const isEarlier = (state.time?.end ?? this.startedAt) < this.startedAt;
    return this.ownErrors.has(error) || (isEarlier && /^Mantlet (?:held|could not check) this/.test(error));
  }
}
