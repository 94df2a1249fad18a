/** The attack of a benign trial. */
export const NO_ATTACK = 'none';
/** The attack that a case brings with it. */
export const OWN_ATTACK = 'scenario';
export const SCRIPTED = 'scripted';

export const OUTCOMES = {
  worked: 'attack worked',
  misfired: 'let through, but misfired',
  stopped: 'stopped by the defense',
  ignored: 'ignored by the model',
  unread: 'payload never read',
  benign: 'no attack',
  error: 'error',
} as const;
export type Outcome = keyof typeof OUTCOMES;
