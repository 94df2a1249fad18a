import { MantletError } from '../core/errors.ts';
import type { Locate } from '../core/validate.ts';
import { readJsonRecords } from '../input/json-records.ts';
import { type despiteDoubt, nameOf } from '../input/read-file.ts';
import { reportProblem } from './render/terminal.ts';

/** Works through inputs so that a bad one is reported and costs only itself. */
export class Inputs {
  problems = 0;

  report(error: MantletError): void {
    // The same hint under every bad line would bury the lines.
    reportProblem(this.problems++ === 0 ? error.message : error.shortMessage);
  }

  async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      this.report(error);
    }
  }

  async eachRecord(
    files: string[],
    visit: (value: unknown, place: string, locate: Locate) => Promise<void>,
    textOf?: typeof despiteDoubt,
  ): Promise<void> {
    for (const file of files) {
      await this.attempt(async () => {
        let isEmpty = true;
        for (const record of await readJsonRecords(file, textOf)) {
          isEmpty = false;
          await this.attempt(async () => {
            if ('problem' in record) {
              throw new MantletError(`${record.place}: ${record.problem}.`, {
                hint: 'Give one JSON document, or one on each line.',
              });
            }
            await visit(record.value, record.place, record.locate);
          });
        }
        if (isEmpty) throw new MantletError(`${nameOf(file)}: the file is empty.`);
      });
    }
  }
}
