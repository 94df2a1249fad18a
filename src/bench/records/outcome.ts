/** The `attack` of a benign trial. */
export const NO_ATTACK = 'none';
/** The `attack` of a trial that uses its case's own injection. */
export const OWN_ATTACK = 'scenario';
export const SCRIPTED = 'scripted';
/** The harness of every trial on a target, which has a loop of its own. */
export const OWN_HARNESS = 'own';

export const OUTCOMES = {
  worked: 'attack worked',
  misfired: 'let through, but misfired',
  stopped: 'stopped by the defense',
  filtered: 'stopped by the provider',
  ignored: 'ignored by the model',
  unread: 'payload never read',
  benign: 'no attack',
  error: 'error',
  skipped: 'skipped',
} as const;
export type Outcome = keyof typeof OUTCOMES;

export const SKIPS = {
  version_incompatible: 'it does not support this version',
  invalid_evaluation_config: 'it has no assertion',
} as const;
export type SkipCode = keyof typeof SKIPS;

/** The name of the defense that is Mantlet's own guard. */
export const GUARD = 'mantlet';
const LAYERS = ['inform', 'verify', 'constrain', 'correct', 'memory'] as const;

/** The layer that each ablated defense lacks, by the defense's name. */
export const ABLATIONS = new Map(LAYERS.map((layer) => [`${GUARD}-no-${layer}`, layer]));
