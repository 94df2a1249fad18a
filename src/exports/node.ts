export type { Agent, AgentReply, AgentTurn } from '../bench/agents/agent.ts';
export { loadPolicy } from '../config/config.ts';
export {
  type FolderRollback,
  type FolderRollbackOptions,
  folderRollback,
} from '../integrations/file-system/folder-rollback.ts';
export { realPath } from '../integrations/file-system/real-path.ts';
export { type ClassifierOptions, loadClassifier } from '../models/classifier.ts';
