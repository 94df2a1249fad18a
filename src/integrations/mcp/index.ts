export { McpProxy } from './proxy.ts';
export { keepSessionOpen } from './recall.ts';
export { readEntries, readServers, SwitchedOffError } from './servers-file.ts';
export { withPrefixedTools } from './shared-names.ts';
export type { ProxiedServer } from './upstream-server.ts';
