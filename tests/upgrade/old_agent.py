"""An agent written against the old release's client. It follows memory where it has any, and prints that."""

import json
import sys

import awmd_client
from awmd_client import Client

HOME = "https://shop.example/"


def cancel(awmd, number):
    with awmd.start(f"Cancel order {number}", site="shop", run_id=f"run-{number}", user=f"u{number}") as run:
        steps = []
        for workflow in run.memory.workflows[:1]:
            run.followed(workflow.id)
            bound = [step.bind(workflow.arguments) for step in workflow.steps]
            steps = [(step.action, step.target.role, step.target.name, step.value) for step in bound]
        by_itself = [
            ("fill", "searchbox", "Find an order", number),
            ("click", "button", "Cancel order", None),
        ]
        for action, role, name, value in steps or by_itself:
            run.step(action, role=role, name=name, value=value, url=HOME, page=f'- {role} "{name}"')
        run.finish(success=True, url=HOME, page="- alert: Cancelled")
    return {"status": run.memory.status, "text": run.memory.text, "followed": steps}


if __name__ == "__main__":
    with Client(timeout=60) as awmd:
        done = [cancel(awmd, number) for number in sys.argv[1:]]
        print(json.dumps({"client": awmd_client.__file__, "sent": awmd.flush(60), "runs": done}))
