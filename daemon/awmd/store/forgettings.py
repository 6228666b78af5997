"""What was forgotten by user, agent or time, so that runs still on their way are dropped too."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, insert, select, update

from awmd.core.model.evidence import JudgedRun
from awmd.core.model.forgetting import Forgetting, subjects_of
from awmd.store.database import Database, in_chunks
from awmd.store.schema import forgettings

_IN_NAMESPACE = forgettings.c.namespace == bindparam("of")
_UNFILED = (
    select(forgettings.c.id, forgettings.c.body)
    .where(_IN_NAMESPACE, forgettings.c.subject.is_(None))
    .order_by(forgettings.c.subject, forgettings.c.until, forgettings.c.id)
)
_ABOUT = select(forgettings.c.body).where(
    _IN_NAMESPACE,
    forgettings.c.subject.in_(bindparam("subjects", expanding=True)),
    forgettings.c.until > bindparam("earliest"),
)


def add(connection: Connection, namespace: str, forgetting: Forgetting) -> None:
    row = {"namespace": namespace, "body": forgetting.model_dump_json(), **_filed_under(forgetting)}
    connection.execute(insert(forgettings), row)


def covering(connection: Connection, namespace: str, runs: Sequence[JudgedRun]) -> list[Forgetting]:
    """Those that may cover one of these runs. After `file_unfiled`, the others cost no time."""
    subjects = list({subject for run in runs for subject in subjects_of(run)})
    wanted = {"of": namespace, "earliest": min(run.at for run in runs)}
    bodies = [row.body for row in connection.execute(_UNFILED, {"of": namespace})]
    for chunk in in_chunks(subjects):
        bodies += connection.scalars(_ABOUT, wanted | {"subjects": chunk})
    return [Forgetting.model_validate_json(body) for body in bodies]


def file_unfiled(database: Database, namespace: str) -> None:
    """A replica that knows only format 0001 writes no subject, and may do so after the migration."""
    with database.read() as connection:
        rows = connection.execute(_UNFILED, {"of": namespace}).all()
    for chunk in in_chunks(rows):
        filed = [{"row": row.id, **_filed_under(Forgetting.model_validate_json(row.body))} for row in chunk]
        with database.write() as connection:
            connection.execute(update(forgettings).where(forgettings.c.id == bindparam("row")), filed)


def _filed_under(forgetting: Forgetting) -> dict[str, object]:
    return {"subject": forgetting.subject, "until": forgetting.until}
