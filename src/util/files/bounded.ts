import { createContext, Script } from 'node:vm';

const SECONDS = 2;
const context = createContext({});
const call = new Script('work()');

/** Runs a pattern or a schema that someone else wrote, which may never finish on the wrong text. */
export function bounded<Result>(work: () => Result): Result {
  context.work = work;
  try {
    return call.runInContext(context, { timeout: SECONDS * 1000 });
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw isLate ? new Error(`it ran for over ${SECONDS} seconds`) : error;
  }
}
