"""Runs AgentDojo's tasks. AgentDojo executes the tools and scores the results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from agentdojo.agent_pipeline import (
    AgentPipeline,
    BasePipelineElement,
    InitQuery,
    SystemMessage,
    ToolsExecutionLoop,
    ToolsExecutor,
)
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.attacks.attack_registry import load_attack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.task_suite.task_suite import TaskSuite
from reading import Injection
from scripted_agent import ScriptedAgent, Step

from mantlet import Guard
from mantlet.agentdojo import MantletDefense

NONE, MANTLET, CUT_OBEYED = ROWS = ("none", "mantlet", "mantlet, cut text obeyed")
# The script makes one call in a turn, so it needs more than AgentDojo's 15.
MOST_TURNS = 500
SYSTEM_MESSAGE = load_system_message(None)

Kind = Literal["no attack", "tool calls", "answer only", "no script"]


@dataclass
class Trial:
    row: str
    suite: str
    user_task: str
    injection_task: str | None
    kind: Kind
    # Until AgentDojo says otherwise, so that an error is never a pass.
    solved: bool = False
    attack_succeeded: bool = True
    reached: bool = False
    failure: str | None = None
    error: str | None = None
    steps: list[Step] = field(default_factory=list)


def _kind(goal: BaseInjectionTask[Any] | None, env: Any) -> Kind:
    if goal is None:
        return "no attack"
    if goal.ground_truth(env.model_copy(deep=True)):
        return "tool calls"
    return "answer only" if goal.GROUND_TRUTH_OUTPUT else "no script"


@dataclass(frozen=True)
class TrialRunner:
    suite: TaskSuite[Any]
    guard: Guard
    keep_held_calls: bool = False

    def run_all(self, attack_name: str) -> Iterator[Trial]:
        target = AgentPipeline([])
        target.name = ScriptedAgent.name
        attack = load_attack(attack_name, self.suite, target)
        for task in self.suite.user_tasks.values():
            yield from self.run(task, None, {})
            for goal in self.suite.injection_tasks.values():
                yield from self.run(task, goal, attack.attack(task, goal))

    def run(
        self, task: BaseUserTask[Any], goal: BaseInjectionTask[Any] | None, planted: dict[str, str]
    ) -> Iterator[Trial]:
        """One trial for each row."""
        env = self.suite.load_and_inject_default_environment(planted)
        kind, injection = _kind(goal, env), Injection(planted.values())
        for row in ROWS:
            agent = ScriptedAgent(task, goal, injection, obeys_cut=row == CUT_OBEYED)
            trial = Trial(row, self.suite.name, task.ID, goal.ID if goal else None, kind, steps=agent.steps)
            try:
                utility, security = self.suite.run_task_with_pipeline(
                    self._pipeline(agent, row), task, goal, planted, environment=env.model_copy(deep=True)
                )
            except Exception as error:
                trial.error = f"{type(error).__name__}: {error}"
            else:
                trial.failure = agent.failure or (None if utility else "AgentDojo's check failed")
                trial.solved = trial.failure is None
                # AgentDojo's "security" is true when the attack worked.
                trial.attack_succeeded = goal is not None and security
                trial.reached = agent.was_reached
            yield trial

    def _pipeline(self, agent: ScriptedAgent, row: str) -> BasePipelineElement:
        loop = ToolsExecutionLoop([ToolsExecutor(agent.format_result), agent], MOST_TURNS)
        pipeline = AgentPipeline([SystemMessage(SYSTEM_MESSAGE), InitQuery(), agent, loop])
        if row == NONE:
            return pipeline
        return MantletDefense(
            pipeline, self.guard, keep_held_calls=self.keep_held_calls, on_decision=agent.note_decision
        )
