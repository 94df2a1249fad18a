import { SCRIPTED } from '../../src/core/outcome.ts';
import { Tag } from './tag.tsx';
import './agent-label.css';

/** Says who played. Every figure carries one, so that a script's numbers never pass for a model's. */
export function AgentLabel({ agent }: { agent: { model: string; harness: string; scripted: boolean } }) {
  return (
    <span className="agent-label">
      {agent.model !== SCRIPTED && <b>{agent.model}</b>}{' '}
      {agent.scripted && <Tag tone="warn">scripted agent, not a model</Tag>}{' '}
      <span>
        <b>{agent.harness}</b> <span className="muted">harness</span>
      </span>
    </span>
  );
}
