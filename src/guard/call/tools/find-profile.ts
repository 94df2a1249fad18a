import { matchesIn, wordSet } from '../../../util/index.ts';
import { AGENT_TOOLS } from './agent-tools.ts';
import { FILESYSTEM_TOOLS } from './file-tools.ts';
import { SERVERS } from './server-tools.ts';
import type { Profiles, ToolProfile } from './tool-profile.ts';

const MAX_NAME_LENGTH = 200;
const SEPARATOR = /__|[_./-]/g;
const FILLER_WORDS = wordSet('mcp server plugin modelcontextprotocol');

function byName(...tables: (Profiles | undefined)[]): Map<string, ToolProfile> {
  const entries = tables.flatMap((table) => Object.entries(table ?? {}));
  return new Map(entries.flatMap(([names, profile]) => [...wordSet(names)].map((name) => [name, profile])));
}

const agentTools = byName(FILESYSTEM_TOOLS, AGENT_TOOLS);
const serverTools = byName(...SERVERS.map((server) => server.tools));
const servers = SERVERS.map((server) => ({ ...server, tools: byName(server.tools, server.generalTools) }));

function serverName(prefix: string): string {
  const words = prefix.toLowerCase().split(/[^a-z\d]+/);
  return words.filter((word) => word && !FILLER_WORDS.has(word)).join(' ');
}

/** The profile of an agent's built-in tool, or of a server's tool such as `mcp__github__create_issue`. */
export function findProfile(tool: string): ToolProfile | undefined {
  const bare = agentTools.get(tool) ?? serverTools.get(tool);
  if (bare || tool.length > MAX_NAME_LENGTH) return bare;

  for (const { 0: separator, index } of matchesIn(tool, SEPARATOR)) {
    const prefix = tool.slice(0, index);
    const name = tool.slice(index + separator.length);
    // One `_` or `-` may be inside the tool's own name, as in `mcp_bank_pay_and_read_graph`.
    const isWholeName = !/^[_-]$/.test(separator) || /^mcp_[^_]+$/.test(prefix);
    const server = servers.find((candidate) => {
      if (!candidate.tools.has(name)) return false;
      const given = serverName(prefix);
      return isWholeName ? candidate.name.test(given) : candidate.name.exec(given)?.[0] === given;
    });
    const profile = server?.tools.get(name) ?? (isWholeName ? serverTools.get(name) : undefined);
    if (profile) return profile;
  }
  return undefined;
}
