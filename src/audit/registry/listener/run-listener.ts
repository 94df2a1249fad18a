import type { Store } from '../../../store/index.ts';
import { MantletError } from '../../../util/index.ts';
import { AUDIT_STATUSES } from '../abi.ts';
import type { Registry } from '../registry.ts';
import type { Job, Ledger } from './ledger.ts';
import { Listener, type ListenerOptions } from './listener.ts';
import { openLedger } from './open-ledger.ts';

export interface RunOptions extends Omit<ListenerOptions, 'ledger' | 'fromBlock' | 'isSameChain'> {
  store: Store;
  retryAbandoned?: boolean;
}

/** A job whose request was cancelled or answered meanwhile is always reopened, so that it settles. */
async function reopen(ledger: Ledger, registry: Registry, all = false): Promise<void> {
  for (const job of await ledger.jobs('abandoned')) {
    if (all || AUDIT_STATUSES[(await registry.audit(job.tokenId, job.auditId)).status] !== 'Pending')
      await ledger.save([{ ...job, state: 'open', tries: 0, sends: 0, notBefore: 0 }]);
  }
}

/** Listens as the registry's operator, alone in this store. Gives the jobs that are abandoned when it ends. */
export async function runListener({ store, retryAbandoned, ...options }: RunOptions): Promise<Job[]> {
  const { registry, account, onEvent } = options;
  const operator = await registry.read.operator();
  if (operator !== account.address)
    throw new MantletError(
      `The registry's operator is ${operator}, and this key is that of ${account.address}.`,
      { hint: "Give the operator's key." },
    );
  const { id, ledger } = await openLedger(store, registry);
  const lock = await store.locks.take(`listener-${id}`, 'Another listener is at work on this registry.');
  try {
    await reopen(ledger, registry, retryAbandoned);
    const fromBlock = Number(await registry.read.deploymentBlock());
    const isSameChain = async (): Promise<boolean> => (await openLedger(store, registry)).id === id;
    onEvent({
      stage: 'notice',
      message: `Listening to ${registry.address} on chain ${registry.node.chainId}.`,
    });
    const signal = AbortSignal.any([options.signal, lock.signal]);
    await new Listener({ ...options, signal, ledger, fromBlock, isSameChain }).listen();
    return await ledger.jobs('abandoned');
  } finally {
    await lock.release();
  }
}
