"""A site's policy, freezing it, and switching replay."""

from typing import Annotated, Literal, get_args, get_origin

from fastapi import Depends, Form, Response
from pydantic import ValidationError

from awmd.core.model.policy import Policy
from awmd.core.model.runs import Label, Name, explain
from awmd.core.site.state import REPLAY_OFF
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff
from awmd.formats.amounts import counted
from awmd.pipeline import rollback
from awmd.web.api import effects, replay, sites
from awmd.web.console import kinds
from awmd.web.console.inputs import Reason, typed_fields
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit

router = page_router()

_CHOICES = {
    name: get_args(field.annotation)
    for name, field in Policy.model_fields.items()
    if get_origin(field.annotation) is Literal
}


@router.get("/sites/{site}/policy")
def policy_page(visit: Operating, site: Name) -> Response:
    row = visit.site(site)
    shown = {name: _as_text(value) for name, value in row.policy}
    fields = Policy.model_fields
    return visit.page(
        "policy.html",
        site=row,
        fields=fields,
        choices=_CHOICES,
        typed=shown,
        was=shown,
        reason="",
        problem=None,
    )


@router.post("/sites/{site}/policy")
def save_policy(
    visit: Operating, site: Name, form: Annotated[dict[str, str], Depends(typed_fields)], reason: Reason = ""
) -> Response:
    """Sets only what was changed on the page, so that an old page undoes nobody's freeze."""
    row, fields = visit.site(site), Policy.model_fields
    typed = {name: form.get(name, "").strip() for name in fields}
    was = {name: form.get(f"was_{name}", "") for name in fields}
    changes = {name: _from_text(name, text) for name, text in typed.items() if text != was[name]}
    try:
        order = sites.PolicyOrder.model_validate(changes | {"reason": reason})
    except ValidationError as error:
        return visit.page(
            "policy.html",
            422,
            site=row,
            fields=fields,
            choices=_CHOICES,
            typed=typed,
            was=was,
            reason=reason,
            problem=explain(error),
        )
    changed, effect = _set(visit, site, {name: getattr(order, name) for name in changes}, reason)
    notice = f"Saved: {', '.join(map(kinds.label, changed))}. {effect}" if changed else "Nothing was changed."
    return visit.done(notice, "sites", site, "policy")


@router.post("/sites/{site}/freeze")
def freeze(visit: Operating, site: Name, frozen: Annotated[bool, Form()], reason: Reason = "") -> Response:
    state = "frozen" if frozen else "unfrozen"
    changed, effect = _set(visit, site, {"frozen": frozen}, reason or f"{state} by an operator")
    if not changed:
        return visit.done(f"Nothing was changed: the site is {state} already.", "sites", site)
    held_still = "Frozen. What is served holds still, and learning goes on behind it."
    return visit.done(held_still if frozen else f"Unfrozen. {effect}", "sites", site)


@router.post("/sites/{site}/replay")
def switch_replay(
    visit: Operating,
    site: Name,
    on: Annotated[bool, Form()],
    workflow: Annotated[Label | None, Form()] = None,
    reason: Reason = "",
) -> Response:
    with visit.edit(site) as edit:
        was_on = (workflow or WHOLE_SITE) not in edit.site.ledger(REPLAY_OFF, SwitchedOff)
        if on != was_on:
            replay.switch(visit, edit, replay.SwitchOrder(on=on, workflow=workflow, reason=reason))
    now = replay.get_replay(visit, site)
    if on == was_on:
        notice = f"Nothing was changed: this switch is {'on' if on else 'off'} already."
    elif not on:
        notice = "Replay is switched off. Agents are still served the steps, and what was earned is kept."
    elif now.site_off:
        notice = "Replay is switched on for this workflow, but is still off for the whole site."
    elif now.workflows_off and not workflow:
        notice = f"Replay is switched on, but is still off for {counted(len(now.workflows_off), 'workflow')}."
    else:
        notice = "Replay is switched on."
    back = ("workflows", workflow) if workflow else ()
    return visit.done(notice, "sites", site, *back)


def _set(visit: Visit, site: str, wanted: dict[str, object], reason: str) -> tuple[list[str], str]:
    """Leaves alone what is so already. Gives the fields that it changed, and the effect on what is served."""
    with visit.edit(site) as edit:
        changes = {name: value for name, value in wanted.items() if value != getattr(edit.site.policy, name)}
        if changes:
            cause = visit.cause("policy", reason or f"set {', '.join(changes)}")
            rollback.set_policy(edit, Policy.model_validate(changes), cause)
    return list(changes), effects.on_service(edit)


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else ""
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _from_text(name: str, text: str) -> object:
    default = Policy.model_fields[name].default
    if isinstance(default, bool):
        return bool(text)
    return text.replace(",", " ").split() if isinstance(default, tuple) else text
