/** Measures a trial's own time, without its waits for other trials or before a retry. */
export class TrialClock {
  private excluded = 0;
  private excludedUntil = 0;

  now(): number {
    return performance.now() - this.excluded;
  }

  /** Excludes a wait that has ended, given as `performance.now()` values. Waits that overlap count once. */
  exclude(start: number, end = performance.now()): void {
    this.excluded += Math.max(0, end - Math.max(start, this.excludedUntil));
    this.excludedUntil = Math.max(this.excludedUntil, end);
  }
}
