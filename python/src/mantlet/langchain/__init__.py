"""Guards an agent of LangChain's `create_agent`, or a LangGraph graph with a `ToolNode`."""

from ..frameworks.private_names import import_failure

try:
    from .guard_model import guard_model
    from .guard_tool_node import guard_tool_node
    from .middleware import GuardMiddleware
    from .state import GuardState
except ImportError as error:
    raise import_failure(error, "langchain") from None

__all__ = ["GuardMiddleware", "GuardState", "guard_model", "guard_tool_node"]
