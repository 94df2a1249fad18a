import { z } from 'zod';
import { type Span, withTimeout } from '../../util/index.ts';
import { toFinding } from './inspect.ts';
import type { Finding } from './types.ts';

/** Returns the spans of a text that it classifies as an injection, each with a score from 0 to 1. */
export type Classifier = (
  text: string,
  options: { signal: AbortSignal },
) => Promise<(Span & { score: number })[]>;

const offset = z.number().int().nonnegative();
const answerSchema = z.array(z.object({ start: offset, end: offset, score: z.number() }));

/** Runs a classifier. Its spans are too coarse to remove safely, so its findings only flag the text. */
export async function runClassifier(
  classifier: Classifier,
  text: string,
  timeout: number,
): Promise<Finding[]> {
  const answer = answerSchema.parse(await withTimeout(timeout, (signal) => classifier(text, { signal })));
  return answer.map(({ start, end, score }) =>
    toFinding(text, {
      rule: 'inform.classifier',
      severity: 'medium',
      reason: `scored ${score.toFixed(2)} by the classifier`,
      span: { start, end: Math.min(end, text.length) },
    }),
  );
}
