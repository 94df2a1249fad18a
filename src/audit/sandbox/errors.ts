import { UnavailableError } from '../../util/index.ts';

/** This machine cannot run the audit. It says nothing about the agent. */
export class SandboxError extends UnavailableError {
  override readonly name = 'SandboxError';
}

/** An agent's manifest or image could not be downloaded. `isPermanent` means that a retry would fail too. */
export class DownloadError extends Error {
  constructor(
    message: string,
    readonly isPermanent = false,
  ) {
    super(message);
  }
}

/** A lookup that gets no answer, or a missing route, may be this machine's fault, so the agent is not blamed. */
export const LOCAL_OUTAGE =
  /EAI_AGAIN|ENETUNREACH|network is unreachable|temporary failure in name resolution|server misbehaving|proxyconnect/i;

export function networkError(what: string, cause: string): SandboxError | DownloadError {
  const message = `${what} (${cause})`;
  return LOCAL_OUTAGE.test(cause) ? new SandboxError(`${message}.`) : new DownloadError(message);
}
