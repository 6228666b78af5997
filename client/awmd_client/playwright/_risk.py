"""Which steps look like paying, deleting or sending. It errs towards asking."""

import re
import unicodedata

from awmd_client._memory import Workflow, WorkflowStep
from awmd_client.playwright._actions import ENTRIES, ON_TABS
from awmd_client.playwright._controls import Control
from awmd_client.playwright._dialogs import ANSWERS

_RISKY = re.compile(
    r"\b(?:pay|buy|purchase|check ?out|(?:place|complete|submit) (?:\w+ )?(?:order|bid|payment|booking)"
    r"|order now|book|reserve|charge|donate|transfer|withdraw|refund|(?:un)?subscribe|upgrade"
    r"|delete|remove|erase|destroy|discard|trash|purge|wipe|empty|revoke|terminate|deactivate|close account"
    r"|cancel \w+|send|submit|post|(?:un)?publish|reply|forward|share|invite|tweet|confirm|approve"
    r"|(?:be)?zahlen|kaufen|bestellen|löschen|entfernen|(?:ab)?senden|payer|acheter|supprimer|envoyer"
    r"|pagar|comprar|eliminar|borrar|excluir|enviar|оплатить|купить|удалить|отправить)\b"
    r"|支付|购买|删除|发送|提交|購入|削除|送信|[🗑💳]"
)
# These change a form and nothing else.
_HARMLESS = ENTRIES | ANSWERS | ON_TABS | {"check", "uncheck", "upload", "hover", "back", "scroll", "wait"}


def is_risky(
    workflow: Workflow, step: WorkflowStep, control: Control | None, *, last: bool, question: str = ""
) -> bool:
    """`question` is what the browser's own dialog will ask, and be told yes."""
    if _RISKY.search(_letters(question)):
        return True
    if step.action in _HARMLESS or (control and control.value is not None and step.action == "click"):
        return False
    if step.action == "press" and not (step.value or "").endswith(("Enter", "Delete", "Space", " ")):
        return False
    words = [step.value if step.action in ("goto", "select", "press") else None]
    if control:
        words += [control.name, control.label, control.dialog]
        words += [control.submits] if step.action == "press" else []
    elif step.action == "press":
        return True  # Nothing says what has the focus.
    # "OK" and "Yes" say nothing, so the step that ends a workflow also goes by the workflow's name.
    words += [workflow.name] if last else []
    return any(_RISKY.search(_letters(text)) for text in words if text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip() or text
