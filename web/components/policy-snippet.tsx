import { exceptionsYaml } from '../lib/exception.ts';
import { CommandLine } from './command-line.tsx';

/** Entries for a policy's `exceptions`, with the steps to add them by hand. */
export function PolicySnippet({ entries }: { entries: Parameters<typeof exceptionsYaml>[0] }) {
  return (
    <>
      <p className="muted">
        If you have a <code>mantlet.yaml</code>, leave out the first two lines, and put the rest under its
        existing <code>guard.exceptions</code>, in place of any <code>[]</code>. Keep either line if the file
        lacks it. If you have none, save all of this as <code>mantlet.yaml</code>.
      </p>
      <CommandLine command={exceptionsYaml(entries)} isBlock />
    </>
  );
}
