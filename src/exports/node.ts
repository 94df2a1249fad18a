export type { Agent, AgentReply, AgentTurn } from '../bench/index.ts';
export { loadPolicy } from '../config/index.ts';
export {
  type FolderRollback,
  type FolderRollbackOptions,
  folderRollback,
  realPath,
} from '../integrations/file-system/index.ts';
export { type ClassifierOptions, loadClassifier } from '../models/index.ts';
