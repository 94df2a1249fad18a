import { MantletError } from '../../core/errors.ts';
import type { Job } from '../../store/ledger.ts';
import type { Store } from '../../store/store.ts';
import { Listener, type ListenerOptions } from './listener.ts';
import { openLedger } from './open-ledger.ts';

export interface RunOptions extends Omit<ListenerOptions, 'ledger' | 'fromBlock'> {
  store: Store;
  /** Default: the registry's deployment. */
  fromBlock?: number;
  retryAbandoned?: boolean;
}

/** Listens as the registry's operator, alone in this state folder. Gives the jobs that are abandoned when it ends. */
export async function runListener({ store, retryAbandoned, ...options }: RunOptions): Promise<Job[]> {
  const { registry, account, onEvent } = options;
  const operator = await registry.read.operator();
  if (operator !== account.address)
    throw new MantletError(
      `The registry's operator is ${operator}, and this key is that of ${account.address}.`,
      { hint: "Give the operator's key." },
    );
  const { id, ledger } = await openLedger(store, registry);
  const unlock = store.lock(`listener-${id}`, 'Another listener is at work on this registry.');
  try {
    const fresh = { state: 'open', tries: 0, sends: 0, notBefore: 0 } as const;
    if (retryAbandoned)
      await ledger.save((await ledger.jobs('abandoned')).map((job) => ({ ...job, ...fresh })));
    const fromBlock = options.fromBlock ?? Number(await registry.read.deploymentBlock());
    onEvent({
      stage: 'notice',
      message: `Listening to ${registry.address} on chain ${registry.node.chainId}.`,
    });
    await new Listener({ ...options, ledger, fromBlock }).listen();
    return await ledger.jobs('abandoned');
  } finally {
    unlock();
  }
}
