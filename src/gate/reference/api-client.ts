import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { sendRequest } from '../../util/http/index.ts';
import { UnavailableError } from '../../util/index.ts';

/** A step of the pipeline found something wrong. One that cannot reach what it needs throws `UnavailableError`. */
export class StepFailure extends Error {}

const REQUEST_TIMEOUT_MS = 30_000;
const runSchema = z.object({ id: z.string(), status: z.string() });
const errorSchema = z.object({ error: z.object({ message: z.string() }) });

/** The pipeline uses the server's public API, as any other program would. */
export class PipelineClient {
  constructor(
    private readonly url: string,
    private readonly headers: Record<string, string>,
  ) {}

  async request(method: string, path: string, body?: object): Promise<unknown> {
    const response = await sendRequest(new URL(`${this.url}/api/v1${path}`), {
      method,
      headers: { ...this.headers, ...(body && { 'content-type': 'application/json' }) },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }).catch((cause) => {
      throw new UnavailableError(`The server gave no reply to ${method} ${path}.`, { cause });
    });
    const reply = await json(response).catch(() => undefined);
    if (Number(response.statusCode) < 300) return reply;
    const problem = errorSchema.safeParse(reply).data?.error.message ?? `status ${response.statusCode}`;
    throw new StepFailure(`${method} ${path}: ${problem}`);
  }

  /** Starts a run, waits for it to complete, and returns its id. */
  async run(request: object): Promise<string> {
    let run = runSchema.parse(await this.request('POST', '/runs', request));
    while (run.status === 'running') {
      await setTimeout(50);
      run = runSchema.parse(await this.request('GET', `/runs/${run.id}`));
    }
    if (run.status !== 'completed') throw new UnavailableError(`Run ${run.id} was ${run.status}.`);
    return run.id;
  }
}
