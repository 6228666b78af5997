"""Whether a run made a contract's writes and no others, and the page then showed its end."""

from awmd.core.model.evidence import JudgedRun
from awmd.core.shared import templates
from awmd.core.shared.contracts import Contract, misfit
from awmd.core.shared.templates import CUT, Values


def fulfils(run: JudgedRun, contract: Contract, values: Values) -> bool:
    """False wherever it is not plain, as for a question: a model is then asked."""
    seen = [step.evidence for step in run.steps if step.evidence]
    if len(seen) < len(run.steps) or contract.answers or not (contract.writes and contract.end):
        return False
    values = {**templates.start_values(next((step.url for step in run.steps if step.url), "")), **values}
    writes = [write for one in seen for write in one.writes if write.cause != "page"]
    is_taken = len(writes) == len(contract.writes) and all(
        write.status in rule.statuses
        and set(rule.reply) <= set(write.reply or ())
        and not misfit(rule, write, values)
        for rule, write in zip(contract.writes, writes, strict=True)
    )
    said = next((one.said for one in reversed(seen) if one.said), ())
    ends = ((templates.fill(line, values) or line).split(CUT) for line in contract.end)
    is_shown = all(any(all(part in text for part in parts) for _, text in said) for parts in ends)
    return is_taken and is_shown and all(kind != "error" for kind, _ in said)
