export type { Change } from './change.ts';
export { type Listed, readServersFile, type Survey, surveyOf } from './client-config.ts';
export { switchesOf } from './client-rules/read-client-rules.ts';
export { type InstallOptions, install } from './install.ts';
export {
  CLIENT_NAMES,
  CLIENTS,
  type Client,
  repositoryOf,
  SERVERS_SUFFIX,
  sitesOf,
  wordsFor,
} from './locations.ts';
export { obstacleTo, offNotice } from './move-blockers.ts';
export { flagOf, type ProxyCommand } from './proxy-command.ts';
export { deadPaths, isInNpxCache } from './proxy-entry.ts';
export { isSwitchedOff } from './server-entry.ts';
export { readEntries, readServers, SwitchedOffError } from './servers-file.ts';
export { type UninstallOptions, uninstall } from './uninstall.ts';
export { expand, UnsetVariableError, workspaceOf } from './variables.ts';
