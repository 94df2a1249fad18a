import {
  BaseError,
  ContractFunctionRevertedError,
  ContractFunctionZeroDataError,
  formatEther,
  HttpRequestError,
  TimeoutError,
} from 'viem';
import { abbreviate, MantletError, UnavailableError } from '../../util/index.ts';

export const isoTime = (seconds: bigint | number): string =>
  new Date(Number(seconds) * 1000).toISOString().replace('.000', '');

const CONTRACT_ERRORS: Record<string, (value: bigint) => string> = {
  InvalidText: () => 'a name must have 1 to 64 bytes, and a URL or grounds 1 to 2,048',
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
  TooEarly: (notBefore) => `it is too early; that is possible from ${isoTime(notBefore)}`,
  TooLate: (deadline) => `the time for that ran out at ${isoTime(deadline)}`,
  MattersOpen: () => 'an audit or an appeal of this agent is still pending',
  NothingToWithdraw: () => 'there is nothing to withdraw for this key',
  ERC721NonexistentToken: (tokenId) => `there is no agent with the token ${tokenId}`,
};

/** The node did not answer, or is limiting our rate. Status 400 or 413 is how some nodes refuse a request. */
export function isNodeOutage(error: unknown): boolean {
  const isDown = (cause: unknown): boolean =>
    cause instanceof TimeoutError ||
    (cause instanceof HttpRequestError && ![400, 413].includes(cause.status ?? 0));
  return error instanceof BaseError && error.walk(isDown) !== null;
}

/** A node's error may repeat its own URL, or the key in it. */
function hideNodeUrl(text: string, error: BaseError): string {
  const { url = '' } = (error.walk((cause) => 'url' in Object(cause)) ?? {}) as { url?: string };
  const keys = url.split(/[^\w-]+/).filter((part) => part.length >= 12);
  return keys.reduce((rest, key) => rest.replaceAll(key, '…'), text.replace(/\w+:\/\/\S+/g, 'the node'));
}

/** Turns viem's error into one for the user. viem's own message has the node's URL, which often holds a key. */
export function explainChainError(error: unknown): unknown {
  if (!(error instanceof BaseError)) return error;
  const revert = error.walk((cause) => cause instanceof ContractFunctionRevertedError);
  const { errorName = '', args = [] } = (revert as ContractFunctionRevertedError | null)?.data ?? {};
  const reason = CONTRACT_ERRORS[errorName]?.(args[0] as bigint);
  if (reason) return new MantletError(`The registry refuses: ${reason}.`);
  if (error.walk((cause) => cause instanceof ContractFunctionZeroDataError))
    return new MantletError('The contract at that address is not a registry.', {
      hint: 'Check --registry or MANTLET_REGISTRY.',
    });
  const message = hideNodeUrl(error.details || error.shortMessage, error);
  const detail = abbreviate(message, 300).replace(/\.$/, '');
  if (!isNodeOutage(error)) return new MantletError(`The chain refuses: ${detail}.`);
  const cause = error.walk((each) => each instanceof TimeoutError) ? 'it does not answer' : detail;
  return new UnavailableError(`The chain's node cannot be used: ${cause}.`, {
    hint: 'Check --rpc-url or MANTLET_RPC_URL. For a local chain, run: mantlet chain dev',
  });
}
