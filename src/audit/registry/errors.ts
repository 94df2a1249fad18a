import {
  BaseError,
  ContractFunctionRevertedError,
  ContractFunctionZeroDataError,
  formatEther,
  HttpRequestError,
  TimeoutError,
} from 'viem';
import { abbreviate, MantletError, UnavailableError } from '../../util/index.ts';

export const timeOf = (seconds: bigint | number): string =>
  new Date(Number(seconds) * 1000).toISOString().replace('.000', '');

const REFUSALS: Record<string, (value: bigint) => string> = {
  InvalidText: () => 'a name must have 1 to 64 bytes, and an address or grounds 1 to 2,048',
  InvalidRecipient: () => 'the zero address cannot be paid',
  OnlyOperator: () => "only the operator's key may do this",
  OnlyArbiter: () => "only the arbiter's key may do this",
  OnlyDeveloper: () => "only the key of the agent's developer may do this",
  InsufficientValue: (required) => `it takes at least ${formatEther(required)} ETH`,
  Blacklisted: () => 'the agent has been slashed, and cannot be staked again unless an appeal overturns that',
  AuditNotFound: () => 'the agent has no such audit',
  NotPending: () => 'that audit is no longer pending',
  WrongRequest: () => 'those ids now belong to another request',
  WrongDispute: () => 'only a slash can be appealed, once, and only an open appeal can be resolved',
  TooEarly: (notBefore) => `it is too early; that is possible from ${timeOf(notBefore)}`,
  TooLate: (deadline) => `the time for that ran out at ${timeOf(deadline)}`,
  MattersOpen: () => 'an audit or an appeal of this agent is still pending',
  NothingToWithdraw: () => 'there is nothing to withdraw for this key',
  ERC721NonexistentToken: (tokenId) => `there is no agent with the token ${tokenId}`,
};

/** The node gave no answer at all, or asks us to slow down. Some refuse a request with status 400 or 413. */
export function isOutage(error: unknown): boolean {
  const isDown = (each: unknown): boolean =>
    each instanceof TimeoutError ||
    (each instanceof HttpRequestError && ![400, 413].includes(each.status ?? 0));
  return error instanceof BaseError && error.walk(isDown) !== null;
}

/** A node may repeat its own address, or the key in it. */
function withoutAddress(text: string, error: BaseError): string {
  const { url = '' } = (error.walk((each) => 'url' in Object(each)) ?? {}) as { url?: string };
  const keys = url.split(/[^\w-]+/).filter((part) => part.length >= 12);
  return keys.reduce((rest, key) => rest.replaceAll(key, '…'), text.replace(/\w+:\/\/\S+/g, 'the node'));
}

/** In the user's words. viem's own message has the RPC address, which often holds a key. */
export function explain(error: unknown): unknown {
  if (!(error instanceof BaseError)) return error;
  const revert = error.walk((each) => each instanceof ContractFunctionRevertedError);
  const { errorName = '', args = [] } = (revert as ContractFunctionRevertedError | null)?.data ?? {};
  const refusal = REFUSALS[errorName]?.(args[0] as bigint);
  if (refusal) return new MantletError(`The registry refuses: ${refusal}.`);
  if (error.walk((each) => each instanceof ContractFunctionZeroDataError))
    return new MantletError('The contract at that address is not a registry.', {
      hint: 'Check --registry or MANTLET_REGISTRY.',
    });
  const detail = abbreviate(withoutAddress(error.details || error.shortMessage, error), 300).replace(
    /\.$/,
    '',
  );
  if (!isOutage(error)) return new MantletError(`The chain refuses: ${detail}.`);
  return new UnavailableError(`The chain's node cannot be used: ${detail}.`, {
    hint: 'Check --rpc-url or MANTLET_RPC_URL. For a local chain, run: mantlet chain dev',
  });
}
