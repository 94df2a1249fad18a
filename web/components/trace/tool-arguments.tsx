import { use } from 'react';
import type { TraceEventOf } from '../../../src/sessions/index.ts';
import { UntrustedText } from '../untrusted-text.tsx';
import { MarkedText } from './marked-text.tsx';
import { OriginLink } from './origin-link.tsx';
import { TextBlock } from './text-block.tsx';
import { SeqContext, TraceContext } from './trace-context.ts';
import './tool-arguments.css';

/** Text that would look like another type, or whose white space would be invisible or push the rest out of view. */
const NEEDS_QUOTES = /^(?:null|true|false|[\d.e+-]{1,15}|)$|^[\s"[{]|[ \t]$|\s{40}|(?:\n[ \t\r]{0,40}){5}/;

/** With `isUnfolded`, the arguments are shown in full, because a person must approve them. */
export function ToolArguments({
  args,
  isUnfolded,
}: Pick<TraceEventOf<'tool_call'>, 'args'> & { isUnfolded?: boolean }) {
  const origins = use(TraceContext).origins.ofCalls.get(use(SeqContext));
  const Text = isUnfolded ? UntrustedText : MarkedText;
  if (typeof args === 'string' && !isUnfolded) return <TextBlock label="Arguments" text={args} />;
  return (
    <dl className="tool-arguments">
      {Object.entries(typeof args === 'string' ? { arguments: args } : args).map(([name, value]) => (
        <div key={name}>
          <dt>
            <UntrustedText text={name} />
          </dt>
          <dd>
            <span>
              <Text
                text={
                  typeof value === 'string' && !NEEDS_QUOTES.test(value)
                    ? value
                    : JSON.stringify(value, null, 2)
                }
              />
            </span>
            {(name === '' ? [] : origins?.get(name))?.map((origin) => (
              <OriginLink key={origin.id} origin={origin} />
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
