"""How close a goal is to each workflow in meaning, for retrieval to rank by beside words."""

import asyncio
import hashlib
import math
import operator
import time
from array import array
from collections.abc import Collection, Mapping

from cachetools import LRUCache

from awmd.core.model.errors import AwmdError
from awmd.core.model.pages import clip, shorten
from awmd.core.model.workflows import Workflow
from awmd.core.text.redaction import Patterns, redact_text
from awmd.llm.client import ModelClient

Vector = Collection[float]

_TEXT_CHARS = 1000
_BATCH = 64
_CACHED_VECTORS = 20_000
_MAX_FETCHES = 64
_REST_SECONDS = 5
# Past this many products, the sums leave the event loop, so that other requests go on.
_INLINE_PRODUCTS = 50_000


class Embeddings:
    def __init__(self, model: ModelClient, patterns: Patterns = ()) -> None:
        self._model = model
        self._patterns = patterns
        # Workflows by revision, and goals by hash. Apart, so that passing goals push no workflow out.
        self._workflows = LRUCache[str, Vector](_CACHED_VECTORS)
        self._goals = LRUCache[str, Vector](_CACHED_VECTORS // 10)
        self._fetches: dict[str, asyncio.Task[None]] = {}
        self._rests_until = 0.0

    @property
    def enabled(self) -> bool:
        return self._model.enabled and bool(self._model.options.embedding_model)

    async def closeness(self, goal: str, workflows: Collection[Workflow]) -> Mapping[str, float] | None:
        """The cosine for each workflow's id, or None where there is none in time: rank by words then.

        It never raises for the model's faults. A fetch that is too slow goes on, for the next request.
        """
        if not self.enabled:
            return None
        goal = clip(redact_text(shorten(goal, 2 * _TEXT_CHARS), self._patterns), _TEXT_CHARS)
        key = hashlib.sha256(goal.encode(errors="replace")).hexdigest()
        missing = {one.revision: _text(one) for one in workflows if one.revision not in self._workflows}
        fetches = self._fetch(missing, self._workflows)
        fetches |= self._fetch({} if key in self._goals else {key: goal}, self._goals)
        if fetches:
            await asyncio.wait(fetches, timeout=self._model.options.embedding_timeout)
        try:
            wanted, vectors = self._goals[key], {one.id: self._workflows[one.revision] for one in workflows}
        except KeyError:
            return None
        if len(wanted) * len(vectors) <= _INLINE_PRODUCTS:
            return _cosines(wanted, vectors)
        return await asyncio.to_thread(_cosines, wanted, vectors)

    def _fetch(self, texts: Mapping[str, str], cache: LRUCache[str, Vector]) -> set[asyncio.Task[None]]:
        """The fetches that will bring these texts. Requests that want the same text share one."""
        new = [key for key in texts if key not in self._fetches]
        for start in range(0, len(new), _BATCH):
            if time.monotonic() < self._rests_until or len(set(self._fetches.values())) >= _MAX_FETCHES:
                break
            batch = {key: texts[key] for key in new[start : start + _BATCH]}
            self._fetches |= dict.fromkeys(batch, asyncio.create_task(self._embed(batch, cache)))
        return {self._fetches[key] for key in texts if key in self._fetches}

    async def _embed(self, texts: Mapping[str, str], cache: LRUCache[str, Vector]) -> None:
        try:
            vectors = await self._model.embed(list(texts.values()))
            cache.update(zip(texts, map(_unit, vectors), strict=True))
        except AwmdError:  # The client has counted and logged it.
            self._rests_until = time.monotonic() + _REST_SECONDS
        finally:
            for key in texts:
                del self._fetches[key]


def _text(workflow: Workflow) -> str:
    parts = [workflow.name.replace("_", " "), workflow.description, *workflow.goals]
    return redact_text("\n".join(parts))[:_TEXT_CHARS]


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector) or 1.0
    return array("f", (value / length for value in vector))


def _cosines(wanted: Vector, vectors: Mapping[str, Vector]) -> dict[str, float]:
    return {id: sum(map(operator.mul, wanted, vector)) for id, vector in vectors.items()}
