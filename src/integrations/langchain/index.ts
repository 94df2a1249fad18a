// Guards an agent that is built on LangChain or LangGraph.

export { guardMiddleware } from './guard-middleware.ts';
export { guardModel } from './guard-model.ts';
export { guardToolNode } from './guard-tool-node.ts';
export type { GuardInterrupt } from './review.ts';
