import { readFileSync } from 'node:fs';
import {
  type Address,
  type ContractFunctionArgs,
  type ContractFunctionName,
  type ContractFunctionReturnType,
  getAddress,
  getContract,
  type Hex,
  type LocalAccount,
  parseEventLogs,
  type TransactionReceipt,
} from 'viem';
import { packageFile } from '../../util/files/index.ts';
import { MantletError, UnavailableError } from '../../util/index.ts';
import { REGISTRY_ABI as abi } from './abi.ts';
import type { Node } from './rpc-node.ts';

type Abi = typeof abi;
type Writing = ContractFunctionName<Abi, 'nonpayable' | 'payable'>;
export type Terms = ContractFunctionReturnType<Abi, 'view', 'terms'>;
export type AuditRecord = ContractFunctionReturnType<Abi, 'view', 'getAuditReportByIndex'>;
export type Result = ContractFunctionArgs<Abi, 'nonpayable', 'recordResult'>[3];

const RECEIPT_MILLISECONDS = 180_000;

async function mined({ client }: Node, hash: Hex): Promise<TransactionReceipt> {
  const receipt = await client
    .waitForTransactionReceipt({ hash, timeout: RECEIPT_MILLISECONDS })
    .catch(() => undefined);
  if (!receipt)
    throw new UnavailableError(`The transaction ${hash} was sent, and is not known to be mined.`, {
      hint: 'Look it up before you try again.',
    });
  if (receipt.status === 'success' && receipt.transactionHash === hash) return receipt;
  throw new MantletError(`The transaction ${hash} was reverted or replaced.`);
}

/** One deployment of the contract. */
export class Registry {
  readonly read;

  constructor(
    readonly node: Node,
    readonly address: Address,
  ) {
    this.read = getContract({ abi, address, client: node.client }).read;
  }

  static async at(node: Node, address: Address): Promise<Registry> {
    if (await node.client.getCode({ address })) return new Registry(node, getAddress(address));
    throw new MantletError(`There is no contract at ${address} on chain ${node.chainId}.`, {
      hint: 'Check --registry or MANTLET_REGISTRY, or run: mantlet chain deploy',
    });
  }

  static async deploy(
    node: Node,
    account: LocalAccount,
    { terms, operator, arbiter }: { terms: Terms; operator: Address; arbiter: Address },
  ): Promise<Registry> {
    const { bytecode } = JSON.parse(readFileSync(packageFile('dist', 'AgentRegistry.json'), 'utf8'));
    const hash = await node
      .walletOf(account)
      .deployContract({ abi, bytecode, args: [terms, operator, arbiter] });
    return new Registry(node, getAddress((await mined(node, hash)).contractAddress ?? ''));
  }

  audit(tokenId: number, auditId: number, blockNumber?: bigint): Promise<AuditRecord> {
    return this.read.getAuditReportByIndex([BigInt(tokenId), BigInt(auditId - 1)], { blockNumber });
  }

  /** Tries the call first, so that a refusal costs nothing, and then waits for it to be mined. */
  async send<Name extends Writing>(
    account: LocalAccount,
    name: Name,
    args: ContractFunctionArgs<Abi, 'nonpayable' | 'payable', Name>,
    value?: bigint,
  ) {
    // viem cannot narrow its own types through a type parameter.
    const call = { abi, address: this.address, account, functionName: name, args, value } as never;
    await this.node.client.simulateContract(call);
    const { transactionHash, logs } = await mined(
      this.node,
      await this.node.walletOf(account).writeContract(call),
    );
    const own = logs.filter(({ address }) => getAddress(address) === this.address);
    return { transaction: transactionHash, events: parseEventLogs({ abi, logs: own }) };
  }
}
