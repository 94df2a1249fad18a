// Finds the servers that MCP clients use, and puts the proxy in front of them.

export type { ConfigChange } from './change.ts';
export { type ClientConfig, type ConfiguredServer, readClientConfig } from './client-config.ts';
export { type InstallOptions, installProxy } from './install.ts';
export { CLIENT_NAMES, configLocations, MCP_CLIENTS, type McpClient, setupCommand } from './locations.ts';
export { checkMove, disabledNotice, readClientRules } from './move-blockers.ts';
export { ProxyCommand } from './proxy-command.ts';
export { isEntryDisabled } from './server-entry.ts';
export { readInstalledServers, readServers, resolveServers, SwitchedOffError } from './servers-file.ts';
export { uninstallProxy } from './uninstall.ts';
export { expandVariables, projectFolderOf, UnsetVariableError } from './variables.ts';
