import { hostname } from 'node:os';
import { isLoopback, MantletError, plural } from '../util/index.ts';
import type { Queue, Station, Task } from './queue.ts';
import type { Store } from './store.ts';

/** With neither flag, work goes to the workers if there are any and it can be done there. */
export interface Placement {
  local?: boolean;
  queue?: boolean;
  log(message: string): void;
}

/** What the work names that may mean something else on another machine. */
interface Ties {
  files?: string[];
  addresses?: (string | undefined)[];
}

function tieTo(workers: Station[], { files = [], addresses = [] }: Ties): string | undefined {
  const isOtherHost = workers.some(({ host }) => host !== hostname());
  const isOtherFolder = isOtherHost || workers.some(({ folder }) => folder !== process.cwd());
  const loopback = addresses
    .map((each) => URL.parse(each ?? ''))
    .find((url) => url && isLoopback(url.hostname));
  return (isOtherFolder ? files[0] : undefined) ?? (isOtherHost ? loopback?.origin : undefined);
}

export function queueOf({ cluster }: Pick<Store, 'cluster'>, who: string): Queue {
  if (cluster) return cluster.queue;
  throw new MantletError(`${who} needs PostgreSQL.`, {
    hint: 'Set MANTLET_DATABASE_URL, as in postgres://USER:PASSWORD@HOST:5432/NAME.',
  });
}

/** The queue, if the work is to go there. */
export async function queueFor(
  store: Pick<Store, 'cluster'>,
  task: Task,
  { local, queue: isForced, log }: Placement,
  ties: Ties,
): Promise<Queue | undefined> {
  if (isForced) return queueOf(store, '--queue');
  const queue = local ? undefined : store.cluster?.queue;
  const workers = (await queue?.workers(task)) ?? [];
  if (workers.length === 0) return undefined;
  const tie = tieTo(workers, ties);
  log(
    tie === undefined
      ? `The ${task} go to ${plural(workers.length, 'worker')}. To keep them here, add --local.`
      : `The ${task} stay here, since the workers may not have ${tie}. To send them anyway, add --queue.`,
  );
  return tie === undefined ? queue : undefined;
}
