import { useRef, useState } from 'react';
import { UntrustedText } from './untrusted-text.tsx';
import './command-line.css';

/** Text to copy. With `isBlock`, its line breaks are kept. */
export function CommandLine({ command, isBlock }: { command: string; isBlock?: boolean }) {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');

  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      setLabel('Copied');
    } catch {
      // A page served over plain HTTP, as by a CI server, has no clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel('Selected');
    }
  }

  return (
    <div className="command-line">
      <code ref={code}>
        {/* A line may break between flags, and not at the hyphens within one. */}
        {[...command.matchAll(isBlock ? /.+/gs : /.+?(?: (?=--)|$)/gs)].map(({ 0: part, index }) => (
          <span key={index}>
            <UntrustedText text={part} />
          </span>
        ))}
      </code>
      <button type="button" onClick={copy} onBlur={() => setLabel('Copy')} aria-live="polite">
        {label}
      </button>
    </div>
  );
}
