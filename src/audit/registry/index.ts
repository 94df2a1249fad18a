// The client of the on-chain registry, and the listener that audits its requests.

export { devAccount, REGISTRY_ROLES, type RegistryRole, readAccount } from './accounts.ts';
export { chainAddressSchema, DEFAULT_TERMS, rememberedRegistry, rememberRegistry } from './deployments.ts';
export { runEndToEnd } from './end-to-end.ts';
export { explainChainError } from './errors.ts';
export { readAgentSecrets } from './listener/audit-request.ts';
export { type ListenerEvent, runListener } from './listener/listener.ts';
export { withLocalRegistry } from './local-chain.ts';
export { stakeAgent, withdrawFunds } from './payments.ts';
export {
  type AgentHistory,
  type AgentList,
  createRegistryReader,
  type RecordedAudit,
  type RegistryReader,
} from './reader.ts';
export { Registry } from './registry.ts';
export { connectToNode, type NodeLimits, PAGE_LIMITS } from './rpc-node.ts';
export { type AgentView, type AuditView, type LocalEvidence, readAgentStatus, readAgents } from './views.ts';
