// `mantlet/langchain`: guards LangChain's `createAgent`, and LangGraph graphs with a `ToolNode`.

export type { AdapterOptions } from '../integrations/frameworks/index.ts';
export {
  type GuardInterrupt,
  guardMiddleware,
  guardModel,
  guardToolNode,
} from '../integrations/langchain/index.ts';
