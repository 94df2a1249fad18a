import { report } from '../../monitoring/index.ts';
import { messageOf, StorageError } from '../../util/index.ts';

/** The server cannot be reached at the moment, and may be back soon. */
export class OutageError extends StorageError {}

const OUTAGE_CODES =
  /^(?:08|57P0[123]|53300|ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|ENOENT|EAI_AGAIN)/;
/** The driver's own errors have no code. */
const LOST_CONNECTION = /Connection terminated|timeout|not queryable/;

const HINTS: [codes: RegExp, hint: string][] = [
  [/^28|password|SASL/, 'Check the user and the password in MANTLET_DATABASE_URL.'],
  [/^3D000/, 'Create the database, or name another in MANTLET_DATABASE_URL.'],
  [/^42501/, 'Make this user the owner of the database, or grant it CREATE there.'],
  [/^53100/, "Free some space on the database's disk, and try again. Nothing that was stored is lost."],
  [/^25006/, 'Name the primary server in MANTLET_DATABASE_URL.'],
  [/^55P03/, 'Another process has kept a row locked. Try again.'],
  [/SSL|CERT|certificate/, 'Check sslmode and sslrootcert in MANTLET_DATABASE_URL.'],
];

export function toStorageError(cause: unknown, location: string): StorageError {
  report({ type: 'store-error' });
  const { code = '' } = Object(cause) as { code?: string };
  // For a host name with several addresses, the error has a code but no message.
  const problem = messageOf(cause) || code;
  if (OUTAGE_CODES.test(code) || (code === '' && LOST_CONNECTION.test(problem))) {
    return new OutageError(`Could not reach ${location}: ${problem}.`, {
      hint: 'Check that PostgreSQL is running and that MANTLET_DATABASE_URL is right.',
      cause,
    });
  }
  const [, hint] = HINTS.find(([codes]) => codes.test(code || problem)) ?? [];
  return new StorageError(`Could not use ${location}: ${problem}.`, { hint, cause });
}
