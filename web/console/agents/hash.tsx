import { Revealed } from '../../components/revealed.tsx';

/** Text, and never a link: a stranger wrote it. */
export const Hash = ({ text }: { text: string }) => (
  <code className="hash">
    <Revealed text={text} />
  </code>
);
export const hashOrNull = (text: string | null | undefined) => (text ? <Hash text={text} /> : null);
