import { inputName, type JsonRecord, readJsonRecords } from '../util/files/index.ts';
import { type Locator, MantletError } from '../util/index.ts';
import { reportProblem } from './terminal.ts';

export type Visit = (value: unknown, location: string, locate: Locator) => Promise<void>;

const MAX_BAD_IN_A_ROW = 1000;

/** Stops the reading of a file that is clearly in another format. */
class TooManyProblems extends Error {}

/** Processes inputs one by one. A bad one is reported and counted, and the rest are still read. */
export class InputProcessor {
  problems = 0;
  /** Counted only while a file's records are read. */
  private badInARow: number | undefined;

  async attempt(work: () => Promise<void>): Promise<void> {
    const before = this.problems;
    try {
      await work();
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      // Repeating the same hint under every bad line would make the lines hard to find.
      reportProblem(this.problems++ === 0 ? error.message : error.shortMessage);
    }
    if (this.badInARow === undefined) return;
    this.badInARow = this.problems === before ? 0 : this.badInARow + 1;
    if (this.badInARow >= MAX_BAD_IN_A_ROW) throw new TooManyProblems();
  }

  /** Reports a problem that stops nothing. */
  report(message: string): void {
    this.problems++;
    reportProblem(message);
  }

  async eachRecord(files: string[], visit: Visit): Promise<void> {
    for (const file of files)
      await this.attempt(async () => this.visitRecords(file, await readJsonRecords(file), visit));
  }

  async visitRecords(file: string, records: Iterable<JsonRecord>, visit: Visit): Promise<void> {
    let isEmpty = true;
    this.badInARow = 0;
    try {
      for (const record of records) {
        isEmpty = false;
        await this.attempt(async () => {
          if (!('problem' in record)) return visit(record.value, record.place, record.locate);
          const { place, problem, hint = 'Give one JSON document, or one on each line.' } = record;
          throw new MantletError(`${place}: ${problem}.`, { hint });
        });
      }
    } catch (error) {
      if (!(error instanceof TooManyProblems)) throw error;
      throw new MantletError(`${inputName(file)}: too many bad records in a row, so the rest was not read.`);
    } finally {
      this.badInARow = undefined;
    }
    if (isEmpty) throw new MantletError(`${inputName(file)}: the file is empty.`);
  }
}
