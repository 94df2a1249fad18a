import { TargetError } from './driver.ts';

/** Of one line, and of all that one reply makes Mantlet keep. */
export const MOST_CHARACTERS = 16_000_000;
export const JSON_LIMITS = { characters: MOST_CHARACTERS, depth: 64 };

export const tooLarge = (): TargetError =>
  new TargetError(
    'validation_error',
    "the target's reply is over 16 million characters, has too many values, or is nested too deeply",
  );
