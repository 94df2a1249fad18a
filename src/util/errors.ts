/** A mistake in input or set-up that the user can put right. The message ends with the `hint`. */
export class MantletError extends Error {
  override readonly name: string = 'MantletError';
  /** What went wrong, without the hint. */
  readonly shortMessage: string;
  /** How to fix it. */
  readonly hint: string | undefined;

  constructor(shortMessage: string, options: { hint?: string; cause?: unknown } = {}) {
    super(options.hint ? `${shortMessage}\n${options.hint}` : shortMessage, { cause: options.cause });
    this.shortMessage = shortMessage;
    this.hint = options.hint;
  }
}

/** Something that the command needs cannot be reached or used, so its result is open. */
export class UnavailableError extends MantletError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a log, where each entry is one line. */
export function lineOf(error: unknown): string {
  return messageOf(error).replaceAll('\n', ' ');
}
