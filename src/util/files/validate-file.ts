import type { z } from 'zod';
import {
  distinct,
  type KeyNote,
  type Locate,
  MantletError,
  parseOptionsFor,
  tidy,
  type ValidateOptions,
  validate,
} from '../index.ts';
import { warn } from './warn.ts';

const MOST_NAMED = 10;

const keyOf = ({ path }: KeyNote): string => JSON.stringify(path.at(-1));
const twinsOf = (note: KeyNote): string =>
  `${JSON.stringify(note.other)} and ${keyOf(note)} stand for the same key`;

export function warnOfKeys(notes: KeyNote[], locate: Locate): void {
  const renamed = notes.filter(({ kind }) => kind === 'renamed');
  if (renamed[0]) {
    const readings = distinct(renamed.map((note) => `${keyOf(note)} is read as "${note.other}"`));
    warn(locate(renamed[0].path), `${readings.slice(0, MOST_NAMED).join(', ')}.`);
  }
  for (const note of notes.filter(({ kind }) => kind !== 'renamed').slice(0, MOST_NAMED)) {
    warn(
      locate(note.path),
      note.kind === 'twin'
        ? `${twinsOf(note)}, and only one counts. Remove the other.`
        : `${keyOf(note)} is not read as "${note.other}". Write it so, if that is meant.`,
    );
  }
}

/**
 * As `validate`, for what a person may have typed: the letter case and spaces of the schema's keys and words do not
 * matter, nor do quotes around a number or a boolean. What is valid as it is written is refused only with
 * `refusesTwins`, for two keys that are read as one.
 */
export function validateFile<T>(
  schema: z.ZodType<T>,
  written: unknown,
  options: ValidateOptions & { verbatim?: () => unknown; refusesTwins?: boolean },
): T {
  const { value, notes } = tidy(schema, written, options.verbatim);
  if (notes.length === 0) return validate(schema, value, options);
  const asWritten = schema.safeParse(written, parseOptionsFor(written));
  const twin = notes.find(({ kind }) => kind === 'twin');
  if (twin && (options.refusesTwins || !asWritten.success))
    throw new MantletError(`${options.locate(twin.path)}: ${twinsOf(twin)}.`, { hint: 'Remove one.' });
  if (!asWritten.success) return validate(schema, value, options);
  // The schema allows other keys, so one of these might have been meant as a note.
  const tidied = schema.safeParse(value, parseOptionsFor(value));
  const kept = (note: KeyNote): KeyNote => (note.kind === 'renamed' ? { ...note, kind: 'kept' } : note);
  warnOfKeys(tidied.success ? notes : notes.map(kept), options.locate);
  return tidied.success ? tidied.data : asWritten.data;
}
