export const TASKS = ['trials', 'audits'] as const;
export type Task = (typeof TASKS)[number];

/** Where a worker runs. */
export interface Station {
  host: string;
  folder: string;
}

/** `signal` is aborted when nobody waits for the reply any more. */
export type Handler = (order: unknown, signal: AbortSignal) => Promise<unknown>;

export interface Shift {
  handlers: Partial<Record<Task, Handler>>;
  /** Orders in hand at once. */
  concurrency: number;
  /** Takes no further order, and resolves once those in hand are done. */
  signal: AbortSignal;
  onReady(): void;
}

/**
 * Calls a function on whichever worker is free. An order whose worker is lost goes to another, so it may be carried
 * out twice, but it has one reply. Orders and replies are JSON, and only workers of this version take them.
 */
export interface Queue {
  /** Those that are alive, as of a second ago at most. */
  workers(task: Task): Promise<Station[]>;
  /** Waits for a worker if there is none. Rejects with the worker's error, or with the signal's reason. */
  ask(task: Task, order: unknown, signal: AbortSignal): Promise<unknown>;
  work(shift: Shift): Promise<void>;
}
