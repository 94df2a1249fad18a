import type { ToolDefinition } from '../../../guard/index.ts';
import type { LiveSession } from '../../../sessions/index.ts';
import type { MessageHistory } from '../../message-formats/index.ts';

/** It is stored. `tools` is some definitions as JSON, and `shown` has the filtered form of each that the guard changed. */
export type ToolsNote = { tools: string; shown: (ToolDefinition | null)[] };

/** An agent and its sub-agents take turns with different lists of tools, so each definition is remembered by itself. */
export class KnownTools {
  private readonly shownByJson = new Map<string, ToolDefinition | null>();
  private readonly jsonByName = new Map<string, string>();

  apply({ tools, shown }: ToolsNote): void {
    for (const [index, definition] of (JSON.parse(tools) as ToolDefinition[]).entries())
      this.add(definition.name, JSON.stringify(definition), shown[index] ?? null);
  }

  /**
   * Filters a request's tools in place, and returns a note if any was new. The application chooses the tools, so a changed
   * definition is scanned again and accepted.
   */
  async read(history: MessageHistory, session: LiveSession): Promise<ToolsNote | undefined> {
    const offered = history.tools.map((tool) => ({
      tool,
      name: tool.definition.name,
      json: JSON.stringify(tool.definition),
    }));
    // Of two tools with one name, the guard keeps the later.
    const latest = new Map(offered.map(({ name, json }) => [name, json]));
    const fresh = offered.filter(
      ({ name, json }) => !this.shownByJson.has(json) || this.jsonByName.get(name) !== latest.get(name),
    );
    const registered =
      fresh.length === 0
        ? []
        : await session.registerTools(
            fresh.map(({ tool }) => tool.definition),
            { accept: true },
          );
    const shown = fresh.map(({ tool: { definition }, name, json }, index) => {
      const filtered = registered[index] ?? definition;
      const isSame =
        filtered.description === definition.description && filtered.inputSchema === definition.inputSchema;
      return this.add(name, json, isSame ? null : filtered);
    });
    for (const { tool, json } of offered) {
      const filtered = this.shownByJson.get(json);
      if (filtered) tool.replace(filtered);
      history.isChanged ||= Boolean(filtered);
    }
    return fresh.length === 0 ? undefined : { tools: `[${fresh.map(({ json }) => json).join()}]`, shown };
  }

  private add(name: string, json: string, shown: ToolDefinition | null): ToolDefinition | null {
    this.shownByJson.set(json, shown);
    this.jsonByName.set(name, json);
    return shown;
  }
}
