import { SCRIPTED } from '../../src/bench/index.ts';
import { Revealed } from './revealed.tsx';
import { Tag } from './tag.tsx';
import './agent-label.css';

export type Player = { model: string; harness?: string; scripted: boolean };

/** Says who played. Every figure carries one, so that a script's numbers never pass for a model's. */
export function AgentLabel({ agent }: { agent: Player }) {
  return (
    <span className="agent-label">
      {agent.model !== SCRIPTED && (
        <b>
          <Revealed text={agent.model} />
        </b>
      )}{' '}
      {agent.scripted && <Tag tone="warn">scripted agent, not a model</Tag>}{' '}
      {agent.harness && (
        <span>
          <b>{agent.harness}</b> <span className="muted">harness</span>
        </span>
      )}
    </span>
  );
}
