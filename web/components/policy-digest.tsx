import { UntrustedText } from './untrusted-text.tsx';

const SHOWN_CHARACTERS = 12;

/** The start of a policy's digest, which is enough to find it in a log. Hovering shows all of it. */
export function PolicyDigest({ digest }: { digest: string }) {
  return (
    <code title={digest}>
      <UntrustedText text={digest.replace('sha256:', '').slice(0, SHOWN_CHARACTERS)} />
    </code>
  );
}
