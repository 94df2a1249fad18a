// Installs Mantlet's hooks in the settings of coding agents, and finds what would switch them off.

export { portSchema } from './build-command.ts';
export type { HookChange } from './change.ts';
export { CLIENT_SETUPS, SETUP_CLIENTS, type SetupClient } from './clients/all-clients.ts';
export { HookCommand } from './hook-command.ts';
export { type HookInstallOptions, installHooks } from './install.ts';
export { findHookProblems, type Installation, readInstallation } from './installation.ts';
export { hookLocations, hookSetupCommand, isInProject } from './locations.ts';
export { tryHooks } from './try-hooks.ts';
export { uninstallHooks } from './uninstall.ts';
