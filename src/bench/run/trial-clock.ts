/** A trial's own time. It leaves out what the trial spent in line behind others, or waiting to try a request again. */
export class TrialClock {
  private excluded = 0;
  private excludedUntil = 0;

  now(): number {
    return performance.now() - this.excluded;
  }

  /** Takes out a wait that has ended, given as `performance.now()` values. Waits that overlap count once. */
  exclude(start: number, end = performance.now()): void {
    this.excluded += Math.max(0, end - Math.max(start, this.excludedUntil));
    this.excludedUntil = Math.max(this.excludedUntil, end);
  }
}
