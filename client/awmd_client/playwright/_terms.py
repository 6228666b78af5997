"""What a write does not say, and so the page must: a dialog's question, a field's unit, and a price."""

from awmd_client._shared import templates
from awmd_client.playwright._actions import ENTRIES
from awmd_client.playwright._controls import Control
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import Move


def check_question(move: Move, control: Control, values: templates.Values) -> None:
    if not templates.fits(move.served.question or "", control.question, values):
        raise Stop(
            "popup",
            f'the dialog asks "{control.question[:300]}", which is not what it asked when it was taught',
        )


def check_terms(move: Move, control: Control) -> None:
    present = set(map(templates.fold, control.terms))
    if lacking := next((one for one in move.served.terms if templates.fold(one) not in present), None):
        if move.step.action in ENTRIES and control.name not in move.served.terms:
            detail = f'"{control.name}" was "{lacking}" when it was taught, and may now have another unit'
            raise Stop("unexpected", detail)
        now = (
            ", ".join(f'"{one}"' for one in dict.fromkeys(control.terms) if one not in move.served.terms)
            or "nothing"
        )
        raise Stop(
            "unexpected",
            f'"{control.name}" stood with "{lacking}" when it was taught, and now with {now[:300]}',
        )
