import { z } from 'zod';
import { isRecord, type Json, numberSchema } from '../index.ts';
import { findKey, isSecretKey } from '../secrets/index.ts';

// Field schemas that the files of cases, targets, profiles and thresholds share.

/** Tools that write JSON often put null where they mean nothing. */
const nullAsAbsent = (value: unknown): unknown => value ?? undefined;

export const optionalField = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess(nullAsAbsent, schema.optional()).optional();

export const withDefault = <Schema extends z.ZodType>(schema: Schema, fallback: z.input<Schema>) =>
  z.preprocess(nullAsAbsent, schema.prefault(fallback)).prefault(fallback);

/** A whole number needs no quotes. A fraction does, since YAML reads 1.10 as 1.1. */
export const textField = z.preprocess(
  (value) => (Number.isSafeInteger(value) ? String(value) : value),
  z.string({
    error: ({ input }) =>
      input === undefined || input === null ? 'missing' : 'expected text; put a number in quotes',
  }),
);

export const nameField = textField.pipe(z.string().trim().normalize().min(1, 'must not be empty').max(300));

export const booleanField = z.preprocess(
  (value) => (typeof value === 'string' && /^(?:true|false)$/i.test(value.trim()) ? /t/i.test(value) : value),
  z.boolean(),
);

export const jsonObjectSchema = z.record(z.string(), z.unknown()) as z.ZodType<Record<string, Json>>;

export const ENV_REFERENCE = /^env:([A-Za-z_]\w*)$/;

/** Refuses secrets in data that is stored with every run. A JSON Schema may still describe a `password` property. */
export function withoutSecrets<Schema extends z.ZodType>(schema: Schema): Schema {
  const isPlainSecret = (key: string, value: unknown, parent: string): boolean =>
    isSecretKey(key) &&
    value !== null &&
    !(parent === 'properties' && isRecord(value)) &&
    !(parent === 'request_headers' && ENV_REFERENCE.test(String(value)));
  return schema.superRefine((value, context) => {
    const path = findKey(value, isPlainSecret);
    const message =
      "a secret may not be written here. Name it as env:NAME, in the target's secret_ref or a header";
    if (path) context.addIssue({ code: 'custom', path, message });
  });
}

/** The timestamps that AgentRig, whose files Mantlet reads, adds to what it has stored. */
export const TIMESTAMP_FIELDS = { created_at: z.unknown().optional(), updated_at: z.unknown().optional() };

export const formatVersionSchema = numberSchema(
  z.literal(1, 'this Mantlet reads format version 1'),
).optional();
