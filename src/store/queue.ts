export const JOB_TYPES = ['trials', 'audits'] as const;
export type JobType = (typeof JOB_TYPES)[number];

/** Where a worker runs. */
export interface WorkerHost {
  host: string;
  folder: string;
}

/** `signal` is aborted when the caller no longer waits for the result. */
export type JobHandler = (job: unknown, signal: AbortSignal) => Promise<unknown>;

export interface WorkerOptions {
  handlers: Partial<Record<JobType, JobHandler>>;
  concurrency: number;
  /** When aborted, the worker finishes its running jobs and takes no more. */
  signal: AbortSignal;
  onReady(): void;
}

/**
 * Runs jobs on the workers of this version of Mantlet. Jobs and results are JSON. If a worker dies, another one takes
 * its job, so a job may run twice, but it has one result.
 */
export interface Queue {
  /** The live workers that take this type of job. The answer may be a second old. */
  workers(type: JobType): Promise<WorkerHost[]>;
  /** Waits for a worker if there is none. Rejects with the worker's error, or with the signal's reason. */
  run(type: JobType, job: unknown, signal: AbortSignal): Promise<unknown>;
  /** Processes jobs until `signal` is aborted. */
  work(options: WorkerOptions): Promise<void>;
}
