import { use } from 'react';
import type { FilteredFields, TraceFinding } from '../../../src/sessions/index.ts';
import { changedBetween } from '../../lib/marks.ts';
import { Tag, type Tone } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { MarkedText, type MarkedTextProps } from './marked-text.tsx';
import { SeqContext, TraceContext } from './trace-context.ts';
import './text-block.css';

const SEVERITY_TONES: Record<TraceFinding['severity'], Tone> = { low: 'plain', medium: 'warn', high: 'bad' };

interface Props extends MarkedTextProps {
  label?: string;
  /** Someone other than the user could have written it. */
  untrusted?: boolean;
  /** The origins in this step are spans of this text. */
  isSource?: boolean;
}

export function TextBlock({ text, label, untrusted, findings, keep, isSource = true }: Props) {
  const origins = use(TraceContext).origins.inTexts.get(use(SeqContext));
  const caption = [label, untrusted && 'untrusted'].filter(Boolean).join(' · ');
  return (
    <div className="text-block" data-untrusted={untrusted || undefined}>
      {caption && <div className="text-block-caption">{caption}</div>}
      <pre>
        {text === '' ? (
          <i className="muted">empty</i>
        ) : (
          <MarkedText
            text={text}
            findings={findings}
            keep={keep}
            origins={isSource && origins ? [...origins.values()] : []}
          />
        )}
      </pre>
    </div>
  );
}

/** A text that passed through the defense: what came in, what was found, and what was passed on if that differs. */
export function FilteredText({
  filtered: { original, findings = [] },
  afterLabel = 'What the model saw',
  ...block
}: Omit<Props, 'findings'> & { filtered: FilteredFields; afterLabel?: string }) {
  return (
    <>
      {original === undefined ? (
        <TextBlock {...block} findings={findings} />
      ) : (
        <TextBlock
          {...block}
          text={original}
          label="What came in"
          findings={findings}
          keep={changedBetween(original, block.text)}
        />
      )}
      {findings.length > 0 && (
        <ul className="text-block-findings">
          {findings.map(({ rule, severity, reason, span }) => (
            <li key={`${rule} ${span.start} ${span.end}`}>
              <Tag tone={SEVERITY_TONES[severity]}>{severity}</Tag> <code>{rule}</code>{' '}
              <span className="muted">
                <UntrustedText text={reason} />
              </span>
            </li>
          ))}
        </ul>
      )}
      {original !== undefined && (
        <TextBlock
          {...block}
          label={afterLabel}
          isSource={false}
          keep={changedBetween(block.text, original)}
        />
      )}
    </>
  );
}
