// A hook reads and writes its descriptors itself, since `process.stdin` and `process.stdout` take long to load. It
// needs them only to wait, when a non-blocking descriptor is not ready.
const fs = process.getBuiltinModule('node:fs');

const CHUNK_BYTES = 65_536;

export interface PrintedReply {
  stdout: string;
  stderr: string;
  exitCode: number;
}

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

async function readStandardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let bytes = fs.readSync(0, chunk); bytes > 0; bytes = fs.readSync(0, chunk))
      chunks.push(Buffer.from(chunk.subarray(0, bytes)));
  } catch (error) {
    if (codeOf(error) === 'EAGAIN') for await (const rest of process.stdin) chunks.push(rest);
    // On Windows, the end of a pipe is an error.
    else if (codeOf(error) !== 'EOF') throw error;
  }
  return Buffer.concat(chunks);
}

/** The command's entry and the rest of it are bundled apart, and each has a copy of this module. */
const shared = globalThis as { mantletHookEvent?: Promise<Buffer> };

/** The event on standard input, which is kept for another attempt. */
export function readEvent(): Promise<Buffer> {
  shared.mantletHookEvent ??= readStandardInput();
  return shared.mantletHookEvent;
}

async function writeAll(descriptor: 1 | 2, text: string): Promise<void> {
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0) rest = rest.subarray(fs.writeSync(descriptor, rest));
  } catch (error) {
    if (codeOf(error) !== 'EAGAIN') throw error;
    const stream = descriptor === 1 ? process.stdout : process.stderr;
    await new Promise((resolve, reject) => {
      stream.on('error', reject).write(rest, (failure) => (failure ? reject(failure) : resolve(undefined)));
    });
  }
}

/** Prints the reply, and ends the process. A client takes no output for no opinion, so a failure is a refusal. */
export async function exitWithReply({ stdout, stderr, exitCode }: PrintedReply): Promise<never> {
  const code = await writeAll(1, stdout).then(
    () => exitCode,
    (error) => {
      stderr += `Mantlet could not write its answer to standard output: ${error.message}\n`;
      return 2;
    },
  );
  await writeAll(2, stderr).catch(() => {});
  process.exit(code);
}
