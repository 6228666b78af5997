"""The runs in an HTTP body."""

from collections.abc import Iterator
from io import BytesIO

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Run, check_size
from awmd.formats.documents import read_documents


def read_body(body: bytes) -> Iterator[tuple[int, Run]]:
    """Each run and its line, from one run, an array or JSON Lines.

    Raises Invalid or TooLarge at the first fault, with its line and field, and where there is no run.
    """
    empty = True
    for document in read_documents(BytesIO(body)):
        try:
            if document.error:
                raise document.error
            check_size(document.size)
            run = Run.from_document(document.value)
        except Invalid as error:
            item = f", item {document.item}" if document.item else ""
            raise type(error)(f"line {document.line}{item}: {error}") from None
        empty = False
        yield document.line, run
    if empty:
        raise Invalid("the body holds no runs: send one run, an array of runs or JSON Lines")
