/** A mistake in input or set-up that the user can fix. The message ends with the `hint`. */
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

/** Something that the command needs cannot be reached or used, so its result is inconclusive. */
export class UnavailableError extends MantletError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** An error's message on one line, for a log. */
export function oneLineMessage(error: unknown): string {
  return messageOf(error).replaceAll('\n', ' ');
}

/** Loads an optional peer dependency, or throws an error that says how to install it. */
export async function importOptional<Module>(packages: string, load: () => Promise<Module>): Promise<Module> {
  return load().catch((cause) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const hint = `Run: npm install ${packages}`;
    throw new MantletError('This needs a package that is not installed.', { hint, cause });
  });
}
