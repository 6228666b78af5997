"""A model that does a task by hand says at the end what it was."""

import pytest

from tests.client.servers import live_app
from tests.integrations.mcp_servers import playwright_mcp, through_proxy
from tests.integrations.shop import open_shop
from tests.integrations.test_proxy import cancel_by_hand, check, run_id

pytestmark = pytest.mark.timeout(900)  # The first run installs the server.


async def test_a_task_that_was_named_twice_takes_one_call_in_any_words(tmp_path):
    taught = {"Call off 41, it came damaged": ("41", "damaged"), "Number 42 is late: drop it": ("42", "late")}
    with open_shop() as shop, live_app(tmp_path / "store.db") as app:
        url = f"{shop.url}/orders"
        async with through_proxy(playwright_mcp(tmp_path), tmp_path, app.url, "--allow-changes") as do:
            for goal, (number, why) in taught.items():
                id = run_id(await do("awmd_start_task", goal=goal, url=url))
                await cancel_by_hand(do, number, why)
                inputs = {"number": number, "why": why}
                for named, fault in (
                    ({"inputs": inputs}, "only with the task"),
                    ({"task": "drop it!", "inputs": inputs}, "is no name"),
                ):
                    assert fault in await do("awmd_finish_task", success=True, **named) and do.calls[-1][3]
                await do("awmd_finish_task", success=True, task="drop_order", inputs=inputs)
                await check(app, id, shop.cancelled[-1] == (int(number), f"reason={why}"))

            goal = "We cannot find parcel 46, so the order has to go"
            assert "- drop_order {number: string, why: string}" in await do(
                "awmd_start_task", goal=goal, url=url
            )
            inputs = {"number": 46, "why": "lost in the post"}
            said = await do("awmd_start_task", goal=goal, url=url, task="drop_order", inputs=inputs)

    assert "The task is done" in said and shop.cancelled[2:] == [(46, "reason=lost+in+the+post")], said
