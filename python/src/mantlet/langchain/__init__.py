"""Guards an agent of LangChain's `create_agent`, or a LangGraph graph with a `ToolNode`."""

try:
    from .guard_model import guard_model
    from .guard_tool_node import guard_tool_node
    from .middleware import GuardMiddleware
    from .state import GuardState
except ModuleNotFoundError as error:
    fix = 'Install it with: pip install "./python[langchain]"'
    raise ModuleNotFoundError(f"{error}. This adapter needs LangChain. {fix}", name=error.name) from None

__all__ = ["GuardMiddleware", "GuardState", "guard_model", "guard_tool_node"]
