import { MantletError } from '../../util/index.ts';

/** For a framework that lacks an internal which an adapter relies on. Going on without it could let a call through. */
export function unsupportedVersion(framework: string, missing: string): MantletError {
  return new MantletError(
    `Mantlet cannot guard this version of ${framework}, because it has no ${missing}.`,
    {
      hint: `Upgrade Mantlet, or go back to the version of ${framework} that you had.`,
    },
  );
}
