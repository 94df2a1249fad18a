export { type FolderRollback, type FolderRollbackOptions, folderRollback } from './folder-rollback.ts';
export { realPath } from './real-path.ts';
