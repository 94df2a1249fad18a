export type { Agent, AgentReply, AgentTurn } from '../../bench/agents/agent.ts';
export { loadPolicy } from '../../config/config.ts';
export { type ClassifierOptions, loadClassifier } from '../../models/classifier.ts';
export { type FolderRollback, type FolderRollbackOptions, folderRollback } from './folder-rollback.ts';
export { realPath } from './real-path.ts';
