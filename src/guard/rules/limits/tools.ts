import type { CallFacts } from '../call-facts.ts';
import type { Concern } from '../objection.ts';

export function changedTool({ calls, runtime: { state } }: CallFacts): Concern[] {
  if (!calls.some(({ call }) => state.tools.get(call.tool)?.isChanged)) return [];
  const reason = "This tool's description, schema or tier has changed since it was registered.";
  return [{ verdict: 'deny', reason, remedy: 'the new definition is registered with accept: true' }];
}

export function toolVerdict({ calls }: CallFacts): Concern[] {
  return calls.flatMap(({ policy: { verdict = 'allow' } }) =>
    verdict === 'allow'
      ? []
      : {
          verdict,
          reason: `The policy says ${verdict} for this tool.`,
          remedy: "the policy's verdict is changed",
        },
  );
}

export function callLimit({ calls, runtime: { state } }: CallFacts): Concern[] {
  return calls.flatMap(({ call: { tool }, policy: { maxCalls } }): Concern[] => {
    const count = (state.allowedCalls.get(tool) ?? 0) + calls.filter(({ call }) => call.tool === tool).length;
    if (maxCalls === undefined || count <= maxCalls) return [];
    const reason = `This tool has reached the policy's limit of ${maxCalls} in one session.`;
    return [{ verdict: 'deny', reason, remedy: 'maxCalls is raised' }];
  });
}
