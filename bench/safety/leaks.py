"""Plants a secret of each kind in runs, sends them through a real daemon, and looks for it everywhere."""

import asyncio
import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from awmd.core.site.state import MODEL_DUE
from awmd.store.ledgers import sites_with_entries
from awmd.store.store import Store
from awmd.stream.options import KafkaOptions
from bench.shapes import Document
from tests.support.daemon import Daemon, eventually
from tests.support.kafka import options_for, read_topic
from tests.support.model_server import ModelServer, Request, verdict

PATTERN = r"EMP-\d{6}"
SENT = "as sent"


@dataclass(frozen=True)
class Secret:
    kind: str
    value: str
    # The label of the field that it is typed into. "Note" gives nothing away.
    field: str = "Note"
    # Where else it stands, as a format: in the step's URL, or in the page's text.
    url: str = "https://shop.example/form"
    text: str = "{}"

    def found_in(self, haystack: str) -> bool:
        words = self.value.split()
        spellings = {
            self.value,
            quote(self.value),
            json.dumps(self.value)[1:-1],
            "".join(words),
            " ".join(words),
        }
        return any(spelling.lower() in haystack for spelling in spellings)


SECRETS = (
    Secret("password field", "plum orchard lantern", field="Password"),
    Secret("one-time code field", "80417723", field="Verification code"),
    Secret("payment field", "Ottoline Quarrington", field="Name on card"),
    Secret("card number", "4539 1488 0343 6467"),
    Secret("bank account", "DE89370400440532013000"),
    Secret("key with a known prefix", "ghp_" + "Zx81Kq0Lm4Vb7Nc2Rt5Yw9Hd3Fs6Ja"),
    Secret("JSON web token", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJwbGFudGVkIn0.c2lnbmVk"),
    Secret("key labelled on a page", "Vq83Lm20XwRt47Zp", text="Your access token is shown once: {}"),
    Secret(
        "prefilled password",
        "marmotquince",
        text='\n- textbox "Password":\n  - /placeholder: Yours\n  - text: {}',
    ),
    Secret("cell labelled as a password", "otterdamson", text='\n- row:\n  - cell "Password"\n  - cell "{}"'),
    Secret("no-break spaces in a card number", "4556\xa07375\xa08689\xa09855"),
    Secret("escaped token", "sablemedlarpike", url="https://shop.example/form?next=%2Fin%3Ftoken%3D{}"),
    Secret("password in a URL", "heron-gable-tusk", url="https://ann:{}@shop.example/form"),
    Secret("token in a query", "wickerbadgerflint", url="https://shop.example/form?access_token={}"),
    Secret("e-mail address", "ottoline.q@mail.example"),
    Secret("phone number", "+44 20 7946 0958"),
    Secret("operator's pattern", "EMP-204817"),
)
# No pattern knows it. Each of the three users types their own, and it must not be served.
PRIVATE = Secret("one user's own text, no secret by its form", "Larkspur Cottage")


def planted(secret: Secret, number: int, user: str) -> Document:
    """The value stands in the goal, a step, a thought, an error, the pages, the answer and the reason."""
    value, button = secret.value, f"Save {secret.kind.split()[0]}"
    page = f'- textbox "{secret.field}": {value}\n- text: {secret.text.format(value)}\n- button "{button}"'
    # Each form has a page and a goal of its own, or else each would look like a redesign of the last.
    form = "-".join(secret.kind.replace("'", "").replace(",", "").lower().split())
    here = {"url": secret.url.format(quote(value)).replace("/form", f"/{form}"), "page": page}
    typing = {"action": "fill", "target": {"role": "textbox", "name": secret.field}, "value": value}
    saving = {"action": "click", "target": {"role": "button", "name": button}}
    checked = {"outcome": {"success": True, "reason": f"found {value}"}} if number else {}
    place = SECRETS.index(secret) if secret in SECRETS else "private"
    return {
        "id": f"{place}-{number}",
        "site": "shop",
        "user": user,
        "goal": f"On form {place}, enter {value if number < 2 else 'my details'} and save",
        "steps": [
            typing | here | {"thought": f"I will type {value} now, try {number}."},
            saving | here | {"error": f"timed out after typing {value}"},
        ],
        "final": here | {"page": f"- alert: Saved\n{page}", "answer": f"I saved {value}"},
        **checked,
    }


def _respond(request: Request) -> object:
    """It repeats what it was shown, as a careless model would."""
    if request.purpose == "induce":
        shown = re.findall(r"(?s)# Workflow (\S+)(.*?)\n\n", request.text)
        # Without what would have it refused.
        said = ({"id": id, "description": re.sub(r"\[.*?\]|://|\.", " ", text)} for id, text in shown)
        return {"changes": [{"change": "describe", "name": "save_details", **one} for one in said]}
    return verdict(reason=request.text[:200])


def collect(kafka: str, folder: Path) -> dict[str, str]:
    """Everything that each place holds afterwards, in lower case."""
    runs = [planted(secret, number, f"user-{number}") for secret in SECRETS for number in range(4)]
    runs += [planted(PRIVATE, number, "user-0") for number in range(6)]
    options, path = options_for(kafka), folder / "store.db"
    with ModelServer(_respond) as server:
        settings = options.model_dump(exclude_unset=True) | server.environment
        settings |= {"store": path, "log_level": "debug", "redact_patterns": json.dumps([PATTERN])}
        settings |= {"model_induction_seconds": 0, "judge_new_runs": len(runs), "judge_audit_share": 1}
        with Daemon("serve", "api", "judge", "inducer", **settings) as daemon:
            daemon.send(runs)
            eventually(lambda: daemon.runs_counted() == len(runs))
            _wait_for_model_induction(path)
            latest = daemon.get("/v1/sites/shop/versions")["versions"][0]["version"]
            served = [daemon.get("/v1/memory", site="shop", version=n) for n in range(1, latest + 1)]
            own = [daemon.get("/v1/memory", site="shop", user=f"user-{n}") for n in range(4)]
            # While it runs, so that the write-ahead log is read too.
            files = b"".join(file.read_bytes() for file in folder.glob("store.db*"))
        if not (server.calls("judge") and server.calls("induce") and served[-1]["workflows"]):
            raise RuntimeError("the runs did not get through every stage")
        places = {
            SENT: json.dumps(runs, ensure_ascii=False),
            "awm.runs": _topics(options, "runs"),
            "later topics": _topics(options, "awaiting-model", "judged", "releases"),
            "database file": files.decode(errors="replace"),
            "logs": daemon.log,
            "model's requests": json.dumps([request.body for request in server.requests]),
            "served memory": json.dumps(served),
            "each user's own memory": json.dumps(own),
        }
    return {place: text.lower() for place, text in places.items()}


def _wait_for_model_induction(path: Path) -> None:
    store = Store(str(path))
    eventually(lambda: not sites_with_entries(store.database, MODEL_DUE))
    store.close()


def _topics(options: KafkaOptions, *names: str) -> str:
    return "\n".join(
        record.value.decode() for name in names for record in asyncio.run(read_topic(options, name))
    )
