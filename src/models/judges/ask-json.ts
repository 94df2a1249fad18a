import type { z } from 'zod';
import { abbreviate, type JsonObject } from '../../util/index.ts';
import { type ChatModel, ModelError } from '../chat.ts';
import { trailingJson } from '../reply-json.ts';

/** Asks a model for a JSON answer. `data` is sent as JSON, so that nothing in it can pose as part of the prompt. */
export type AskJson = <T>(
  schema: z.ZodType<T>,
  question: { system: string; data: unknown; signal?: AbortSignal },
) => Promise<T>;

/** Parses the JSON at the end of a model's reply. */
export function readJsonAnswer<T>(schema: z.ZodType<T>, text: string): T {
  const answer = schema.safeParse(trailingJson(text)?.value);
  if (!answer.success)
    throw new ModelError(`the judge's answer is not in the expected format: ${abbreviate(text, 80)}`);
  return answer.data;
}

export function createAskJson(model: ChatModel): AskJson {
  return async (schema, { system, data, signal }) => {
    const { $schema, ...jsonSchema } = schema.toJSONSchema();
    const { text } = await model({
      purpose: 'judge',
      messages: [
        { role: 'system', content: system },
        { role: 'user', content: JSON.stringify(data) },
      ],
      schema: jsonSchema as JsonObject,
      signal,
    });
    return readJsonAnswer(schema, text);
  };
}
