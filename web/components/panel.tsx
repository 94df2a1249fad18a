import type { ReactNode } from 'react';
import { AgentLabel, type Player } from './agent-label.tsx';
import './panel.css';

/** The frame of a chart. It names the agent, so that a chart cut from the page still says who played. */
export function Panel({ title, agent, children }: { title?: ReactNode; agent: Player; children: ReactNode }) {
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
