import { asSchema, jsonSchema, type Tool } from 'ai';
import type { Decision } from '../../guard/index.ts';
import type { GuardedRequest } from './request.ts';
import { needsOwnApproval } from './tool-approval.ts';

async function finalOutput(output: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

/** Version 6 asks `needsApproval` early enough for its approval flow, but `execute` is what enforces. */
export function guardTool(request: GuardedRequest, name: string, tool: Tool): Tool {
  const { execute } = tool;
  if (!execute) return guardClientSide(request, name, tool);

  const needsApproval: Tool['needsApproval'] = async (input, options) => {
    const { decision, needsPerson } = await request.decideEarly({
      id: options.toolCallId,
      tool: name,
      args: input,
    });
    return needsPerson || (decision.verdict === 'allow' && needsOwnApproval(tool, input, options));
  };

  const guardedExecute: Tool['execute'] = (input, options) => {
    const call = { id: options.toolCallId, tool: name, args: input };
    const run = (decision: Decision): unknown => {
      if (decision.verdict !== 'allow') throw request.hold(decision);
      return execute.call(tool, input, options);
    };
    const decision = request.takeEarlyDecision(call);
    // Running at once lets a tool stream its output.
    return decision ? run(decision) : request.decide(call).then(run).then(finalOutput);
  };

  return { ...tool, needsApproval, execute: guardedExecute } as Tool;
}

/** The application runs this tool itself, so a held call is failed as invalid before it gets that far. */
function guardClientSide(request: GuardedRequest, name: string, tool: Tool): Tool {
  const schema = asSchema(tool.inputSchema);
  const inputSchema = jsonSchema(() => schema.jsonSchema, {
    async validate(value) {
      const parsed = (await schema.validate?.(value)) ?? { success: true, value };
      // The provider has run its own tools before the guard sees the call.
      if (!parsed.success || request.conversation.isRunByProvider.get(name)) return parsed;
      const decision = await request.decide({ tool: name, args: parsed.value });
      return decision.verdict === 'allow' ? parsed : { success: false, error: request.hold(decision) };
    },
  });
  return { ...tool, inputSchema };
}
