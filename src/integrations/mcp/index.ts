// Guards MCP servers, as a proxy between them and a client.

export { withPrefixedTools } from './catalog/prefixed-names.ts';
export { McpProxy } from './proxy.ts';
export { inheritedVariables } from './rpc/stdio-transport.ts';
export type { ProxiedServer } from './upstream-server.ts';
