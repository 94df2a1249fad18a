import { nameOf, readJsonRecords } from '../util/files/index.ts';
import { type Locate, MantletError } from '../util/index.ts';
import { reportProblem } from './terminal.ts';

type Visit = (value: unknown, place: string, locate: Locate) => Promise<void>;

const MOST_BAD_IN_A_ROW = 1000;

/** Ends the reading of a file that is plainly of another kind. */
class TooManyProblems extends Error {}

/** Works through inputs so that a bad one is reported and costs only itself. */
export class Inputs {
  problems = 0;
  /** Counted only while a file's records are read. */
  private badInARow: number | undefined;

  private report(error: MantletError): void {
    // The same hint under every bad line would bury the lines.
    reportProblem(this.problems++ === 0 ? error.message : error.shortMessage);
  }

  async attempt(work: () => Promise<void>): Promise<void> {
    const before = this.problems;
    try {
      await work();
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      this.report(error);
    }
    if (this.badInARow === undefined) return;
    this.badInARow = this.problems === before ? 0 : this.badInARow + 1;
    if (this.badInARow >= MOST_BAD_IN_A_ROW) throw new TooManyProblems();
  }

  async eachRecord(files: string[], visit: Visit): Promise<void> {
    for (const file of files) await this.attempt(() => this.visitFile(file, visit));
  }

  private async visitFile(file: string, visit: Visit): Promise<void> {
    let isEmpty = true;
    this.badInARow = 0;
    try {
      for (const record of await readJsonRecords(file)) {
        isEmpty = false;
        await this.attempt(async () => {
          if ('problem' in record) {
            throw new MantletError(`${record.place}: ${record.problem}.`, {
              hint: record.hint ?? 'Give one JSON document, or one on each line.',
            });
          }
          await visit(record.value, record.place, record.locate);
        });
      }
    } catch (error) {
      if (!(error instanceof TooManyProblems)) throw error;
      throw new MantletError(`${nameOf(file)}: too many bad records in a row, so the rest was not read.`);
    } finally {
      this.badInARow = undefined;
    }
    if (isEmpty) throw new MantletError(`${nameOf(file)}: the file is empty.`);
  }
}
