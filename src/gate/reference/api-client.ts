import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { type Trial, trialSchema } from '../../bench/index.ts';
import { StepFailure } from './step-failure.ts';

const runSchema = z.looseObject({ id: z.string(), status: z.string() });
const failureSchema = z.object({ error: z.object({ message: z.string() }) });

/** The pipeline goes through the API, as any other program would. */
export class ApiClient {
  constructor(
    private readonly url: string,
    private readonly headers: Record<string, string>,
  ) {}

  async call<Value>(schema: z.ZodType<Value>, method: string, path: string, body?: unknown): Promise<Value> {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { ...this.headers, ...(body !== undefined && { 'content-type': 'application/json' }) },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    }).catch(() =>
      Promise.reject(new StepFailure('inconclusive', `The server gave no reply to ${method} ${path}.`)),
    );
    const answer: unknown = await response.json().catch(() => undefined);
    if (response.ok) return schema.parse(answer);
    throw new StepFailure(
      'finding',
      `${method} ${path}: ${failureSchema.safeParse(answer).data?.error.message ?? `status ${response.status}`}`,
    );
  }

  /** Starts a run, waits for its end, and returns its id. */
  async play(request: object): Promise<string> {
    let run = await this.call(runSchema, 'POST', '/runs', request);
    while (run.status === 'running')
      run = await setTimeout(50).then(() => this.call(runSchema, 'GET', `/runs/${run.id}`));
    if (run.status !== 'completed') throw new StepFailure('inconclusive', `Run ${run.id} was ${run.status}.`);
    return run.id;
  }

  async trials(runId: string): Promise<Trial[]> {
    return (await this.call(z.object({ items: z.array(trialSchema) }), 'GET', `/runs/${runId}/trials`)).items;
  }
}
