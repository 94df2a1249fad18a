import { UntrustedText } from '../../components/untrusted-text.tsx';

/** Shows untrusted text, and never makes it a link. */
export const Hash = ({ text }: { text: string }) => (
  <code className="hash">
    <UntrustedText text={text} />
  </code>
);
export const hashOrNull = (text: string | null | undefined) => (text ? <Hash text={text} /> : null);
