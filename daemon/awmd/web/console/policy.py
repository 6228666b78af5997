"""A site's policy, freezing it, and switching replay."""

from collections.abc import Mapping
from typing import Annotated, Literal, get_args, get_origin

from fastapi import Depends, Form, Response
from pydantic import ValidationError

from awmd.core.model.policy import Policy, setting
from awmd.core.model.runs import Label, Name, explain
from awmd.core.site.state import REPLAY_OFF
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff
from awmd.formats.amounts import counted
from awmd.pipeline import rollback
from awmd.web.api import effects, replay, sites
from awmd.web.console import kinds
from awmd.web.console.inputs import Paged, Paging, Reason, typed_fields
from awmd.web.console.releases import promote_preview
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit

router = page_router()

_CHOICES = {
    name: get_args(field.annotation)
    for name, field in Policy.model_fields.items()
    if get_origin(field.annotation) is Literal
}
# No address has a comma or a space, so those may part them too.
_ADDRESSES = ("hosts", "sign_on_hosts", "probe_origins")

Typed = Annotated[dict[str, str], Depends(typed_fields)]


class _Overtaken(Exception):
    """Someone else has set these fields since the page was opened."""


class _Unseen(Exception):
    """The change would give everyone a canary that its page did not show."""


@router.get("/sites/{site}/policy")
def policy_page(visit: Operating, site: Name) -> Response:
    shown = _shown(visit.site(site).policy)
    return _form(visit, site, shown, shown)


@router.post("/sites/{site}/policy")
def save_policy(visit: Operating, site: Name, form: Typed, paging: Paged, reason: Reason = "") -> Response:
    """Sets only what was changed on the page, so that an old page undoes nobody's freeze."""
    typed = {name: form.get(name, "") for name in Policy.model_fields}
    was = {name: form.get(f"was_{name}", "") for name in Policy.model_fields}
    seen = {name: _from_text(name, text) for name, text in was.items()}
    changes = {name: given for name, text in typed.items() if (given := _from_text(name, text)) != seen[name]}
    try:
        order = sites.PolicyOrder.model_validate(changes | {"reason": reason})
        wanted = {name: getattr(order, name) for name in changes}
        seen = {name: value for name, value in seen.items() if f"was_{name}" in form}
        changed, effect = _set(visit, site, wanted, reason, form.get("seen"), seen)
    except ValidationError as error:
        return _form(visit, site, typed, was, reason, 422, _in_words(explain(error)))
    except _Overtaken as overtaken:
        now = _shown(visit.site(site).policy)
        theirs = [f"{kinds.label(name)} to “{', '.join(now[name].splitlines())}”" for name in overtaken.args]
        problem = f"someone has meanwhile set {' and '.join(theirs)}. Saving again replaces that"
        return _form(visit, site, now | {name: typed[name] for name in changes}, now, reason, 409, problem)
    except _Unseen:
        return _canary_preview(visit, site, "policy", form, paging)
    notice = f"Saved: {', '.join(map(kinds.label, changed))}. {effect}" if changed else "Nothing was changed."
    return visit.done(notice, "sites", site, "policy")


@router.post("/sites/{site}/freeze")
def freeze(
    visit: Operating,
    site: Name,
    frozen: Annotated[bool, Form()],
    form: Typed,
    paging: Paged,
    reason: Reason = "",
) -> Response:
    state = "frozen" if frozen else "unfrozen"
    try:
        changed, effect = _set(
            visit, site, {"frozen": frozen}, reason or f"{state} by an operator", form.get("seen"), {}
        )
    except _Unseen:
        return _canary_preview(visit, site, "freeze", form, paging)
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


def _set(
    visit: Visit,
    site: str,
    wanted: Mapping[str, object],
    reason: str,
    seen_canary: str | None,
    seen: Mapping[str, object],
) -> tuple[list[str], str]:
    """Leaves alone what is so already. Gives the fields that it changed, and the effect on what is served."""
    with visit.edit(site) as edit:
        before, canary = edit.site.policy, edit.site.canary
        changes = {name: value for name, value in wanted.items() if value != getattr(before, name)}
        now = {name: _from_text(name, text) for name, text in _shown(before).items()}
        if moved := [name for name in changes if seen.get(name, now[name]) != now[name]]:
            raise _Overtaken(*moved)
        is_promoting = _keeps_a_canary(before) and not _keeps_a_canary(before.model_copy(update=changes))
        if canary and is_promoting and seen_canary != str(canary.version):
            raise _Unseen
        if changes:
            cause = visit.cause("policy", reason or setting(changes))
            rollback.set_policy(edit, Policy.model_validate(changes), cause)
    return list(changes), effects.on_service(edit, policy_before=before)


def _keeps_a_canary(policy: Policy) -> bool:
    return policy.release == "canary" or policy.frozen


def _form(
    visit: Visit,
    site: str,
    typed: Mapping[str, str],
    was: Mapping[str, str],
    reason: str = "",
    status: int = 200,
    problem: str | None = None,
) -> Response:
    return visit.page(
        "policy.html",
        status,
        site=visit.site(site),
        fields=Policy.model_fields,
        choices=_CHOICES,
        typed=typed,
        was=was,
        reason=reason,
        problem=problem,
    )


def _canary_preview(visit: Visit, site: str, route: str, form: Mapping[str, str], paging: Paging) -> Response:
    """It sends the same form again, with the canary that it showed."""
    again = {name: value for name, value in form.items() if name not in ("csrf", "shown", "seen", "reason")}
    status = 409 if "seen" in form else 200
    return promote_preview(visit, site, paging.whole(), status, form.get("reason", ""), (route, again))


def _in_words(fault: str) -> str:
    field, _, problem = fault.partition(": ")
    return f"{kinds.label(field.partition('[')[0])}: {problem}"


def _shown(policy: Policy) -> dict[str, str]:
    return {name: _as_text(value) for name, value in policy}


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else ""
    return "\n".join(value) if isinstance(value, tuple) else str(value)


def _from_text(name: str, text: str) -> object:
    default = Policy.model_fields[name].default
    if isinstance(default, bool):
        return bool(text)
    if name in _ADDRESSES:
        return text.replace(",", " ").split()
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return lines if isinstance(default, tuple) else text.strip()
