// Guards coding agents through their hooks: each client's protocol, its sessions, and the server that keeps them.

export { type GuardHooksOptions, guardHooks } from './agent-sdk.ts';
export type { HookClient } from './clients/all-clients.ts';
export { createHttpHookServer, createSocketServer, parsePayload, printedReply } from './hook-server.ts';
export { HookService, type HookServiceOptions } from './hook-service.ts';
export { HookPolicies, projectPolicyFolder } from './policy/hook-policies.ts';
export { setPolicyTrust } from './policy/trusted-policies.ts';
