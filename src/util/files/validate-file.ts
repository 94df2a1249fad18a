import type { z } from 'zod';
import {
  distinct,
  type KeyVariant,
  type Locator,
  MantletError,
  normalizeInput,
  parseOptionsFor,
  validate,
} from '../index.ts';
import { warn } from './warn.ts';

const MAX_KEYS_IN_WARNINGS = 10;

const writtenKey = ({ path }: KeyVariant): string => JSON.stringify(path.at(-1));
const describeDuplicate = (variant: KeyVariant): string =>
  `${JSON.stringify(variant.other)} and ${writtenKey(variant)} are the same key`;

/** Warns about keys that are not spelled as in the schema. */
export function warnAboutKeyVariants(variants: KeyVariant[], locate: Locator): void {
  const renamed = variants.filter(({ kind }) => kind === 'renamed');
  const readings = distinct(renamed.map((variant) => `${writtenKey(variant)} is read as "${variant.other}"`));
  if (renamed[0]) warn(locate(renamed[0].path), `${readings.slice(0, MAX_KEYS_IN_WARNINGS).join(', ')}.`);
  for (const variant of variants.filter(({ kind }) => kind !== 'renamed').slice(0, MAX_KEYS_IN_WARNINGS)) {
    const message =
      variant.kind === 'duplicate'
        ? `${describeDuplicate(variant)}, and only one counts. Remove the other.`
        : `${writtenKey(variant)} is not read as "${variant.other}". Rename it if you meant that key.`;
    warn(locate(variant.path), message);
  }
}

/**
 * Like `validate`, for what a person may have typed: letter case and spaces in the schema's keys and choices do not
 * matter, nor do quotes around a number or a boolean. Two spellings of one key are an error, unless the value is valid
 * as it is written and `refusesDuplicates` is off.
 */
export function validateFile<T>(
  schema: z.ZodType<T>,
  written: unknown,
  options: { locate: Locator; hint?: string; verbatim?: () => unknown; refusesDuplicates?: boolean },
): T {
  const { value, notes } = normalizeInput(schema, written, options.verbatim);
  if (notes.length === 0) return validate(schema, value, options);
  const asWritten = schema.safeParse(written, parseOptionsFor(written));
  const duplicate = notes.find(({ kind }) => kind === 'duplicate');
  if (duplicate && (options.refusesDuplicates || !asWritten.success)) {
    const message = `${options.locate(duplicate.path)}: ${describeDuplicate(duplicate)}.`;
    throw new MantletError(message, { hint: 'Remove one.' });
  }
  if (!asWritten.success) return validate(schema, value, options);
  // The schema allows other keys, so a key that resembles one of its own may be the user's data. That needs a warning.
  const normalized = schema.safeParse(value, parseOptionsFor(value));
  const asKept = (note: KeyVariant): KeyVariant =>
    note.kind === 'renamed' ? { ...note, kind: 'kept' } : note;
  warnAboutKeyVariants(normalized.success ? notes : notes.map(asKept), options.locate);
  return normalized.success ? normalized.data : asWritten.data;
}
