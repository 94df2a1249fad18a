import type { ReactNode } from 'react';
import { type AgentInfo, AgentLabel } from './agent-label.tsx';
import './panel.css';

/** The frame of a chart. It names the agent, so that a chart copied from the page still says whose results it shows. */
export function Panel({
  title,
  agent,
  children,
}: {
  title?: ReactNode;
  agent: AgentInfo;
  children: ReactNode;
}) {
  return (
    <figure className="panel card">
      <figcaption>
        {title && <span className="panel-title">{title}</span>}
        <AgentLabel agent={agent} />
      </figcaption>
      {children}
    </figure>
  );
}
