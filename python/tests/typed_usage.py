"""For mypy alone. It fails on an ignore that is not needed, so these lines prove that types survive."""

from agents import Agent
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import StateGraph
from langgraph.prebuilt import ToolNode

from mantlet import Session, tool
from mantlet.langchain import GuardMiddleware, GuardState, guard_model, guard_tool_node
from mantlet.openai_agents import guard_runner, held_calls


@tool
def count(word: str) -> int:
    return len(word)


@tool(wait=1)
async def fetch(url: str, *, tries: int = 1) -> list[str]:
    return [url] * tries


async def use(session: Session) -> tuple[int, list[str]]:
    count(1)  # type: ignore[arg-type]
    await fetch("a", retries=2)  # type: ignore[call-arg]
    session.filter_context("web", "text")  # type: ignore[arg-type]
    return count("a"), await fetch("a", tries=2)


def use_langchain(model: BaseChatModel) -> AIMessage:
    create_agent(model, [], middleware=[GuardMiddleware(on_ask="operator")]).invoke({"messages": []})
    GuardMiddleware(on_ask="never")  # type: ignore[arg-type]
    StateGraph(GuardState).add_node("tools", guard_tool_node(ToolNode([])))
    return guard_model(model.bind_tools([])).invoke("Hello.")


async def use_openai_agents(agent: Agent[int]) -> list[str]:
    runner = guard_runner(on_decision=lambda call, decision: print(call.tool, decision.verdict))
    await runner.run(agent, "Hello.", max_turns="many")  # type: ignore[arg-type]
    return [each.approval_id for each in held_calls(await runner.run(agent, "Hello.", context=1))]
