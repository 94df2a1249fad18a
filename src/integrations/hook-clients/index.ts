// Installs Mantlet's hooks in the settings of coding agents, and finds what would switch them off.

export type { HookChange } from './change.ts';
export { CLIENT_SETUPS, CODING_AGENTS } from './clients/all-clients.ts';
export { type HookInstallOptions, installHooks } from './install.ts';
export { uninstallHooks } from './uninstall.ts';
