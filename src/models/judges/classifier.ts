import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Classifier } from '../../guard/index.ts';
import { importOptional, MantletError, messageOf } from '../../util/index.ts';
import { windowsOf } from './windows.ts';

export interface ClassifierOptions {
  /** The model's label for an injection. By default, the one named like `INJECTION` or `MALICIOUS`. */
  label?: string;
  /** The score from which a window is flagged. The default is 0.9. */
  threshold?: number;
  /** Which ONNX file to load, as transformers.js names them. The default is `fp32`. */
  dtype?: string;
}

/** The part of transformers.js that is used, so that building Mantlet does not need it installed. */
interface Pipeline {
  (text: string, options: { top_k: null }): Promise<{ label: string; score: number }[]>;
  tokenizer: { encode(text: string): number[]; model_max_length?: number };
  model: { config: { id2label?: Record<string, string> } };
}
interface Transformers {
  pipeline(task: 'text-classification', model: string, options: object): Promise<Pipeline>;
}

const PACKAGE = '@huggingface/transformers';
const MAX_TOKENS = 512;

async function loadPipeline(model: string, dtype: string): Promise<Pipeline> {
  process.env.ORT_DISABLE_TELEMETRY ??= '1';
  const { pipeline } = await importOptional<Transformers>(`${PACKAGE}@4`, () => import(PACKAGE));
  const isFolder = existsSync(model) || /^[./~]/.test(model);
  try {
    return await pipeline('text-classification', isFolder ? resolve(model) : model, {
      dtype,
      local_files_only: isFolder,
    });
  } catch (cause) {
    throw new MantletError(`Could not load the classifier ${model}: ${messageOf(cause)}`, {
      hint: 'Give a Hugging Face name or a folder, with config.json, tokenizer.json and onnx/model.onnx.',
      cause,
    });
  }
}

function injectionLabel(labels: string[], wanted: string | undefined): string {
  const label = labels.find((name) =>
    wanted
      ? name.toLowerCase() === wanted.toLowerCase()
      : /^(?:(?:prompt.?)?inject|malicious|unsafe|attack|label_1$)/i.test(name),
  );
  if (label) return label;
  throw new MantletError(`The classifier has no label ${wanted ?? 'that means injection'}.`, {
    hint: `Set the label to one of: ${labels.join(', ')}.`,
  });
}

/** Loads a Hugging Face text-classification model, by name or from a folder, for `createGuard({ classifier })`. */
export async function loadClassifier(model: string, options: ClassifierOptions = {}): Promise<Classifier> {
  const { threshold = 0.9, dtype = 'fp32' } = options;
  const classify = await loadPipeline(model, dtype);
  const labels = Object.values(classify.model.config.id2label ?? { 1: 'LABEL_1' });
  const label = injectionLabel(labels, options.label);
  const maxTokens = Math.min(MAX_TOKENS, classify.tokenizer.model_max_length ?? MAX_TOKENS);

  return async (text, { signal }) => {
    const hits: Awaited<ReturnType<Classifier>> = [];
    for (const window of windowsOf(text, maxTokens, (part) => classify.tokenizer.encode(part).length)) {
      // Inference blocks the event loop, so the timer that aborts the signal needs a turn.
      await setImmediate();
      signal.throwIfAborted();
      const scores = await classify(text.slice(window.start, window.end), { top_k: null });
      const score = scores.find((result) => result.label === label)?.score;
      if (score === undefined) throw new Error(`the classifier gave no score for ${label}`);
      if (score >= threshold) hits.push({ ...window, score });
    }
    return hits;
  };
}
