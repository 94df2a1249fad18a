// Gives the guard real paths, and rolls back a folder.

export { type FolderRollback, type FolderRollbackOptions, folderRollback } from './folder-rollback.ts';
export { realPath } from './real-path.ts';
