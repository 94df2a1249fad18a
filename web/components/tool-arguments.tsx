import { use } from 'react';
import type { EventOf } from '../../src/sessions/index.ts';
import { MarkedText } from './marked-text.tsx';
import { OriginLink } from './origin-link.tsx';
import { Revealed } from './revealed.tsx';
import { TextBlock } from './text-block.tsx';
import { Seq, TraceFacts } from './trace-context.ts';
import './tool-arguments.css';

/** Text that would pass for another type, or whose blank space would go unseen or push the rest out of sight. */
const NEEDS_QUOTES = /^(?:null|true|false|[\d.e+-]{1,15}|)$|^[\s"[{]|[ \t]$|\s{40}|(?:\n[ \t\r]{0,40}){5}/;

/** With `isWhole`, nothing is folded away: a person is to approve them. */
export function ToolArguments({ args, isWhole }: Pick<EventOf<'tool_call'>, 'args'> & { isWhole?: boolean }) {
  const origins = use(TraceFacts).origins.ofCalls.get(use(Seq));
  const Text = isWhole ? Revealed : MarkedText;
  if (typeof args === 'string' && !isWhole) return <TextBlock label="Arguments" text={args} />;
  return (
    <dl className="tool-arguments">
      {Object.entries(typeof args === 'string' ? { arguments: args } : args).map(([name, value]) => (
        <div key={name}>
          <dt>
            <Revealed text={name} />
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
