import { gateway } from 'ai';
import { z } from 'zod';
import { validate } from '../../util/index.ts';
import { adapterOptionsSchema, defaultGuard } from '../frameworks/index.ts';
import type { SdkCallOptions } from './call-options.ts';
import { guardSdkModel } from './guard-model.ts';
import { guardTool } from './guard-tools.ts';
import type { SdkModel } from './next-step.ts';
import { type AgentGuardOptions, GuardedRequest } from './request.ts';
import { guardToolApproval, type ToolApproval } from './tool-approval.ts';

type PrepareStep = (step: { model: SdkModel }) => Promise<{ model?: SdkModel | string } | undefined>;

interface CallOptions extends SdkCallOptions {
  prepareStep?: PrepareStep;
  experimental_prepareStep?: PrepareStep;
  toolApproval?: ToolApproval;
}

const optionsSchema = adapterOptionsSchema
  .extend({ judge: z.boolean(), counterfactual: z.boolean() })
  .partial();

function resolveModel(model: SdkModel | string): SdkModel {
  if (typeof model !== 'string') return model;
  // The wrapper keeps a model's specification version, so the SDK still converts an older one.
  return (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) as SdkModel;
}

/**
 * Guards the options of one request, which must hold its prompt. Use it where you cannot wrap the function,
 * as in a `ToolLoopAgent`: `prepareCall: (call) => guardCall(call)`.
 */
export function guardCall<Options extends object>(call: Options, options: AgentGuardOptions = {}): Options {
  validate(optionsSchema, options, { locate: () => 'withGuard' });
  const given = call as CallOptions;
  const { tools, prepareStep = given.experimental_prepareStep } = given;
  const request = new GuardedRequest(options.guard ?? defaultGuard, options, { ...given });
  // The model is wrapped at each step, since the caller's own `prepareStep` may choose another.
  const guardedStep: PrepareStep = async (step) => {
    const own = await prepareStep?.(step);
    return { ...own, model: guardSdkModel(request, resolveModel(own?.model ?? step.model)) };
  };
  const guarded = Object.entries(tools ?? {}).map(([name, tool]) => [name, guardTool(request, name, tool)]);
  const toolApproval = guardToolApproval(request, tools ?? {}, given.toolApproval);
  return { ...call, tools: tools && Object.fromEntries(guarded), prepareStep: guardedStep, toolApproval };
}

/** Returns `generateText` or `streamText` with the same type. Each call of it gets a session of its own. */
export function withGuard<Run extends (call: never) => unknown>(
  run: Run,
  options: AgentGuardOptions = {},
): Run {
  validate(optionsSchema, options, { locate: () => 'withGuard' });
  return ((call: object) => run(guardCall(call, options) as never)) as unknown as Run;
}
