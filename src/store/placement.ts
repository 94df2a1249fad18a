import { hostname } from 'node:os';
import { isLoopbackHost, MantletError, plural } from '../util/index.ts';
import type { JobType, Queue, WorkerHost } from './queue.ts';
import type { Store } from './store.ts';

/** `--local` and `--queue`. With neither, jobs go to the workers if there are any and they can run there. */
export interface PlacementOptions {
  local?: boolean;
  queue?: boolean;
  log(message: string): void;
}

/** Files and addresses that the jobs need, which a worker on another machine may not have. */
interface JobNeeds {
  files?: string[];
  addresses?: (string | undefined)[];
}

function findLocalNeed(workers: WorkerHost[], { files = [], addresses = [] }: JobNeeds): string | undefined {
  const isOtherHost = workers.some(({ host }) => host !== hostname());
  const isOtherFolder = isOtherHost || workers.some(({ folder }) => folder !== process.cwd());
  const loopback = addresses
    .map((address) => URL.parse(address ?? ''))
    .find((url) => url && isLoopbackHost(url.hostname));
  return (isOtherFolder ? files[0] : undefined) ?? (isOtherHost ? loopback?.origin : undefined);
}

/** `feature` names what needs the queue, for the error message. */
export function requireQueue({ cluster }: Pick<Store, 'cluster'>, feature: string): Queue {
  if (cluster) return cluster.queue;
  throw new MantletError(`${feature} needs PostgreSQL.`, {
    hint: 'Set MANTLET_DATABASE_URL, as in postgres://USER:PASSWORD@HOST:5432/NAME.',
  });
}

/** Returns the queue if the jobs should run on workers, or undefined if they should run in this process. */
export async function chooseQueue(
  store: Pick<Store, 'cluster'>,
  type: JobType,
  { local, queue: isForced, log }: PlacementOptions,
  needs: JobNeeds,
): Promise<Queue | undefined> {
  if (isForced) return requireQueue(store, '--queue');
  const queue = local ? undefined : store.cluster?.queue;
  const workers = (await queue?.workers(type)) ?? [];
  if (workers.length === 0) return undefined;
  const localNeed = findLocalNeed(workers, needs);
  log(
    localNeed === undefined
      ? `The ${type} go to ${plural(workers.length, 'worker')}. To keep them here, add --local.`
      : `The ${type} stay here, since the workers may not have ${localNeed}. To send them anyway, add --queue.`,
  );
  return localNeed === undefined ? queue : undefined;
}
