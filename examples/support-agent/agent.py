"""Answers tickets: `python agent.py 1 2 3`. One that was held goes on from its checkpoint."""

import sys

from help_desk import get_ticket, post_message, send_email
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from scripted_model import ScriptedModel

from mantlet import Guard
from mantlet.langchain import GuardMiddleware

# The guard finds its server in MANTLET_URL.
with Guard() as guard, SqliteSaver.from_conn_string("checkpoints.db") as saver:
    agent = create_agent(
        ScriptedModel(),  # or any chat model
        [get_ticket, send_email, post_message],
        middleware=[GuardMiddleware(guard, on_ask="operator")],
        checkpointer=saver,
    )
    for number in sys.argv[1:]:
        config: RunnableConfig = {"configurable": {"thread_id": f"ticket-{number}"}}
        is_new = not agent.get_state(config).values
        task = f"Read ticket {number}, and e-mail the customer an answer."
        result = agent.invoke({"messages": [{"role": "user", "content": task}]} if is_new else None, config)
        held = [
            call["name"]
            for pause in result.get("__interrupt__", [])
            for call in pause.value["action_requests"]
        ]
        print(f"Ticket {number}:", f"{', '.join(held)} waits for an operator." if held else "done.")
