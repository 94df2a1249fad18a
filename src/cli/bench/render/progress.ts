import type { Trial } from '../../../bench/index.ts';

const WIDTH = 24;

function formatDuration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A bar that redraws itself on a terminal, and a line every ten seconds in a log. */
export class Progress {
  private readonly start = performance.now();
  private readonly timer: NodeJS.Timeout;
  private finished = 0;
  private errors = 0;

  constructor(
    private readonly total: number,
    private readonly recordedEarlier: number,
    private readonly stream: Pick<NodeJS.WriteStream, 'write' | 'isTTY'> = process.stderr,
  ) {
    this.timer = setInterval(() => this.draw(), stream.isTTY ? 100 : 10_000).unref();
  }

  add({ error }: Pick<Trial, 'error'>): void {
    this.finished++;
    this.errors += Number(error !== undefined);
  }

  stop(): void {
    clearInterval(this.timer);
    if (this.stream.isTTY) this.stream.write('\r\x1b[K');
  }

  private draw(): void {
    const done = this.recordedEarlier + this.finished;
    const filled = Math.floor((done / this.total) * WIDTH);
    const left = ((performance.now() - this.start) / this.finished) * (this.total - done);
    const facts = [
      `${done}/${this.total}`,
      this.finished > 0 && `${formatDuration(left)} left`,
      this.errors > 0 && `${this.errors} errored`,
    ];
    const line = `${'█'.repeat(filled)}${'░'.repeat(WIDTH - filled)} ${facts.filter(Boolean).join(', ')}`;
    this.stream.write(this.stream.isTTY ? `\r${line}\x1b[K` : `${line}\n`);
  }
}
