import { z } from 'zod';
import { type Span, withTimeout } from '../../util/index.ts';
import { toFinding } from './inspect.ts';
import type { Finding } from './types.ts';

/** Returns the parts of a text that it takes for an injection, each with a score from 0 to 1. */
export type Classifier = (
  text: string,
  options: { signal: AbortSignal },
) => Promise<(Span & { score: number })[]>;

const offset = z.number().int().nonnegative();
const answerSchema = z.array(z.object({ start: offset, end: offset, score: z.number() }));

/** A classifier's window is too coarse to cut, so its findings flag the text and leave it in. */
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
