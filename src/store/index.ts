// Opens and migrates the database, on SQLite or PostgreSQL, and runs the job queue.

export { openStore } from './open-store.ts';
export { chooseQueue, type PlacementOptions, requireQueue } from './placement.ts';
export { JOB_TYPES, type JobHandler, type Queue } from './queue.ts';
export { newRunId } from './run-id.ts';
export { type StoreContext, secretFile, secretFrom, storeKeyOf } from './secrets.ts';
export { SessionState } from './session-state.ts';
export { deleteInBatches, fromParts, inBatches, PART_LENGTH, toParts } from './short-writes.ts';
export { checkIntegrity, STORE_FILE } from './sqlite/connect.ts';
export { LockIsTaken, type Locks, pingStore, type Store, withLongWaits } from './store.ts';
export type { Tables } from './tables.ts';
