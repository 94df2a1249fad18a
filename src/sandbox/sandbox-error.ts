import { UnavailableError } from '../core/errors.ts';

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
