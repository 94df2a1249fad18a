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
} from 'viem';
import { packageFile } from '../../util/files/index.ts';
import { MantletError, UnavailableError } from '../../util/index.ts';
import { REGISTRY_ABI as abi } from './abi.ts';
import type { RpcNode } from './rpc-node.ts';

type Abi = typeof abi;
type WriteFunction = ContractFunctionName<Abi, 'nonpayable' | 'payable'>;
export type RegistryTerms = ContractFunctionReturnType<Abi, 'view', 'terms'>;
export type ChainAuditRecord = ContractFunctionReturnType<Abi, 'view', 'getAuditReportByIndex'>;

const RECEIPT_TIMEOUT_MS = 180_000;

async function waitUntilMined({ client }: RpcNode, hash: Hex) {
  const receipt = await client
    .waitForTransactionReceipt({ hash, timeout: RECEIPT_TIMEOUT_MS })
    .catch(() => {});
  if (!receipt)
    throw new UnavailableError(`The transaction ${hash} was sent, but was not seen to be mined.`, {
      hint: 'Look it up before you try again.',
    });
  if (receipt.status === 'success' && receipt.transactionHash === hash) return receipt;
  throw new MantletError(`The transaction ${hash} was reverted or replaced.`);
}

/** One deployment of the contract. */
export class Registry {
  readonly read;

  constructor(
    readonly node: RpcNode,
    readonly address: Address,
  ) {
    this.read = getContract({ abi, address, client: node.client }).read;
  }

  static async at(node: RpcNode, address: Address): Promise<Registry> {
    if (await node.client.getCode({ address })) return new Registry(node, getAddress(address));
    throw new MantletError(`There is no contract at ${address} on chain ${node.chainId}.`, {
      hint: 'Check --registry or MANTLET_REGISTRY, or run: mantlet chain deploy',
    });
  }

  static async deploy(
    node: RpcNode,
    account: LocalAccount,
    { terms, operator, arbiter }: { terms: RegistryTerms; operator: Address; arbiter: Address },
  ): Promise<Registry> {
    const { bytecode } = JSON.parse(readFileSync(packageFile('dist', 'AgentRegistry.json'), 'utf8'));
    const wallet = node.walletOf(account);
    const hash = await wallet.deployContract({ abi, bytecode, args: [terms, operator, arbiter] });
    return new Registry(node, getAddress((await waitUntilMined(node, hash)).contractAddress ?? ''));
  }

  async agentCount(): Promise<number> {
    return Number(await this.read.totalAgents());
  }

  async auditCount(tokenId: number): Promise<number> {
    return Number(await this.read.getAuditCount([BigInt(tokenId)]));
  }

  audit(tokenId: number, auditId: number, atBlock?: number): Promise<ChainAuditRecord> {
    const blockNumber = atBlock === undefined ? undefined : BigInt(atBlock);
    return this.read.getAuditReportByIndex([BigInt(tokenId), BigInt(auditId - 1)], { blockNumber });
  }

  /** Simulates the call first, so that a revert costs nothing. Then sends it, and waits until it is mined. */
  async send<Name extends WriteFunction>(
    account: LocalAccount,
    name: Name,
    args: ContractFunctionArgs<Abi, 'nonpayable' | 'payable', Name>,
    value?: bigint,
  ) {
    // viem cannot narrow its own types through a type parameter.
    const call = { abi, address: this.address, account, functionName: name, args, value } as never;
    await this.node.client.simulateContract(call);
    const transaction = await this.node.walletOf(account).writeContract(call);
    const { logs } = await waitUntilMined(this.node, transaction);
    const own = logs.filter(({ address }) => getAddress(address) === this.address);
    return { transaction, events: parseEventLogs({ abi, logs: own }) };
  }
}
