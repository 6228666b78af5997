"""Builds the objects of one process from its settings."""

from datetime import datetime
from typing import TYPE_CHECKING, Self

from awmd.cli.settings import Settings
from awmd.core.model.tokens import Token
from awmd.llm.client import ModelClient
from awmd.pipeline.catching_up import CatchingUp
from awmd.pipeline.editing import Editor
from awmd.pipeline.embeddings import Embeddings
from awmd.pipeline.induce import Inducer
from awmd.pipeline.judge import Judge
from awmd.pipeline.lookups import Lookups
from awmd.pipeline.model_induction import ModelInduction
from awmd.pipeline.serve import Serving

if TYPE_CHECKING:
    from awmd.web.services import DeadLetters, Intake, Services


class Parts:
    """An async context manager, which closes the store and the model client."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = settings.open_store()
        self.model = ModelClient(settings, self.store.budget.spend)
        self.editor = Editor(self.store, settings)
        self.catching_up = CatchingUp(self.editor, settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.model.close()
        self.store.close()

    def judge(self) -> Judge:
        lookups = Lookups(self.store)
        return Judge(self.settings, lookups.aliases, self.model, lookups.doubted)

    def inducer(self) -> Inducer:
        return Inducer(self.store, self.settings, self.settings)

    def model_induction(self, beside: Inducer | None = None) -> ModelInduction:
        return ModelInduction(self.editor, self.model, beside.cache if beside else None)

    def services(
        self, intake: "Intake", dead_letters: "DeadLetters", trusted: Token | None = None
    ) -> "Services":
        # FastAPI is slow to import, and `learn` has no use for it.
        from awmd.web.gate import Gate
        from awmd.web.services import Services

        settings, store = self.settings, self.store
        embeddings = Embeddings(self.model, settings.redact_patterns)
        serving = Serving(store, settings, embeddings if embeddings.enabled else None)
        self.editor.on_commit.append(serving.invalidate)
        gate = Gate(store, settings, trusted=trusted)
        return Services(
            settings,
            store,
            self.editor,
            serving,
            gate,
            intake,
            dead_letters,
            settings.replay_runs,
            settings.redaction,
            self._kafka_expiries,
        )

    def _kafka_expiries(self, now: datetime) -> tuple[datetime | None, datetime | None]:
        # Slow to import, and only `forget` needs it.
        from awmd.stream.expiry import expiries

        return expiries(self.settings.with_local_kafka(), now)
