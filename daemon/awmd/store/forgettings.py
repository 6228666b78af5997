"""What was forgotten by user, agent or time, so that runs still on their way are dropped too."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, insert, select

from awmd.core.model.evidence import JudgedRun
from awmd.core.model.forgetting import Forgetting, subjects_of
from awmd.store.database import in_chunks
from awmd.store.schema import forgettings

_ABOUT = select(forgettings.c.body).where(
    forgettings.c.namespace == bindparam("of"),
    forgettings.c.subject.in_(bindparam("subjects", expanding=True)),
    forgettings.c.until > bindparam("earliest"),
)


def add(connection: Connection, namespace: str, forgetting: Forgetting) -> None:
    filed_under = {"namespace": namespace, "subject": forgetting.subject, "until": forgetting.until}
    connection.execute(insert(forgettings), filed_under | {"body": forgetting.model_dump_json()})


def covering(connection: Connection, namespace: str, runs: Sequence[JudgedRun]) -> list[Forgetting]:
    """Those that may cover one of these runs. The others cost no time."""
    subjects = list({subject for run in runs for subject in subjects_of(run)})
    wanted = {"of": namespace, "earliest": min(run.at for run in runs)}
    return [
        Forgetting.model_validate_json(body)
        for chunk in in_chunks(subjects)
        for body in connection.scalars(_ABOUT, wanted | {"subjects": chunk})
    ]
