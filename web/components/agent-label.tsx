import { SCRIPTED } from '../../src/bench/index.ts';
import { Tag } from './tag.tsx';
import { UntrustedText } from './untrusted-text.tsx';
import './agent-label.css';

export type AgentInfo = { model: string; harness?: string; scripted: boolean };

/** Names the agent. Every figure has this label, so that a script's numbers are never mistaken for a model's. */
export function AgentLabel({ agent }: { agent: AgentInfo }) {
  return (
    <span className="agent-label">
      {agent.model !== SCRIPTED && (
        <b>
          <UntrustedText text={agent.model} />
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
