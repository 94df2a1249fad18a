"""LangGraph drops an interrupted node's writes, and runs it again. Notes say what it had done."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from copy import deepcopy
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.types import RESUME
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.errors import GraphInterrupt, is_invalid_resume
from langgraph.runtime import get_runtime

from ..frameworks.private_names import require_names
from ..frameworks.record import Json

CHANNEL = "mantlet_notes"
# LangGraph stores an answer that names no interrupt under this task.
NO_TASK = str(UUID(int=0))

Write = tuple[RunnableConfig, list[tuple[str, Any]], str]


class Notes:
    """They are a pending write of the node's checkpoint, and so are kept and deleted with its thread."""

    def __init__(self) -> None:
        self._config = get_config()["configurable"]
        self.saver: BaseCheckpointSaver[Any] | None = self._config.get(CONFIG_KEY_CHECKPOINTER) or None
        if self.saver:
            require_names("langgraph", self._config, "checkpoint_map")
        self.data: Json = {}
        self._version = 0
        info = get_runtime().execution_info
        self._task = info.task_id if info else ""
        self._checkpoint = self._at(info.checkpoint_ns.rpartition("|")[0], info.checkpoint_id) if info else {}

    def _at(self, graph: str, checkpoint: str) -> RunnableConfig:
        return {"configurable": {**self._config, "checkpoint_ns": graph, "checkpoint_id": checkpoint}}

    def _load(self, stored: CheckpointTuple | None) -> None:
        for _, channel, value in (stored.pending_writes if stored else None) or ():
            if channel == CHANNEL and value["task"] == self._task and value["version"] > self._version:
                self._version, self.data = value["version"], deepcopy(value["data"])

    def _writes(self, is_interrupted: bool) -> Iterator[Write]:
        if is_interrupted or self._version > 0:
            # A checkpointer never replaces such a write, so each version has an id of its own.
            value = {"task": self._task, "version": self._version + 1, "data": self.data}
            id = uuid5(NAMESPACE_OID, f"{self._task}/{value['version']}")
            yield self._checkpoint, [(CHANNEL, value)], str(id)
        if is_interrupted:
            # LangGraph keeps a used or refused answer until the root graph takes another step. A resume
            # with no answer would give it to the next question, and so approve a call that nobody has seen.
            yield self._at("", self._config["checkpoint_map"][""]), [(RESUME, None)], NO_TASK

    @contextmanager
    def kept(self) -> Iterator["Notes"]:
        """Loads them, and stores them at the end of the block if the node is interrupted or ever was."""
        self._load(self.saver.get_tuple(self._checkpoint) if self.saver else None)
        is_interrupted = False
        try:
            yield self
        except Exception as error:
            is_interrupted = isinstance(error, GraphInterrupt) or is_invalid_resume(error)
            raise
        finally:
            if self.saver:
                for write in self._writes(is_interrupted):
                    self.saver.put_writes(*write)

    @asynccontextmanager
    async def akept(self) -> AsyncIterator["Notes"]:
        self._load(await self.saver.aget_tuple(self._checkpoint) if self.saver else None)
        is_interrupted = False
        try:
            yield self
        except Exception as error:
            is_interrupted = isinstance(error, GraphInterrupt) or is_invalid_resume(error)
            raise
        finally:
            if self.saver:
                for write in self._writes(is_interrupted):
                    await self.saver.aput_writes(*write)
