import { UnavailableError } from '../../util/index.ts';

/** The auditor's own machine cannot hold an audit. It says nothing about the agent. */
export class SandboxError extends UnavailableError {
  override readonly name = 'SandboxError';
}

/** A manifest or an image cannot be had. `isLasting` if another try would end the same way. */
export class SourceError extends Error {
  constructor(
    message: string,
    readonly isLasting = false,
  ) {
    super(message);
  }
}

/** A lookup that got no answer, or a missing route, may be the auditor's own outage, and so blames nobody. */
export const OWN_OUTAGE =
  /EAI_AGAIN|ENETUNREACH|network is unreachable|temporary failure in name resolution|server misbehaving|proxyconnect/i;

export function networkError(what: string, cause: string): SandboxError | SourceError {
  const message = `${what} (${cause})`;
  return OWN_OUTAGE.test(cause) ? new SandboxError(`${message}.`) : new SourceError(message);
}
