import { MantletError } from '../../../util/index.ts';
import { PENDING } from '../abi.ts';
import { type ListenerJob, openJobStore } from './ledger.ts';
import { Listener, type ListenerOptions } from './listener.ts';
import { Scanner } from './scanner.ts';

/** Runs the only listener for this registry and store. Returns the jobs that are abandoned when it ends. */
export async function runListener(options: ListenerOptions): Promise<ListenerJob[]> {
  const { store, registry, account, maxBlocks, retryAbandoned, onEvent } = options;
  const operator = await registry.read.operator();
  if (operator !== account.address)
    throw new MantletError(
      `The registry's operator is ${operator}, but this key is for ${account.address}.`,
      {
        hint: "Give the operator's key.",
      },
    );
  const jobStore = await openJobStore(store, registry);
  const lock = await store.locks.take(
    `listener-${jobStore.id}`,
    'Another listener is running for this registry.',
  );
  try {
    for (const job of await jobStore.jobs('abandoned')) {
      // A job whose request has since been cancelled or answered is always reopened, so that it gets settled.
      if (retryAbandoned || (await registry.audit(job.tokenId, job.auditId)).status !== PENDING)
        await jobStore.save([{ ...job, state: 'open', tries: 0, sends: 0, notBefore: 0 }]);
    }
    const signal = AbortSignal.any([options.signal, lock.signal]);
    const log = (message: string): void => onEvent({ stage: 'notice', message });
    const fromBlock = Number(await registry.read.deploymentBlock());
    const scanner = new Scanner(registry, jobStore, { fromBlock, maxBlocks, signal, log });
    log(`Listening to ${registry.address} on chain ${registry.node.chainId}.`);
    await new Listener(jobStore, scanner, { ...options, signal }).listen();
    return await jobStore.jobs('abandoned');
  } finally {
    await lock.release();
  }
}
