import re

from examples.daemon import Daemon
from examples.demo.__main__ import show
from examples.demo.pages import REDESIGN
from examples.demo.shop import new_shop


async def test_a_short_demo_reports_its_runs_before_and_after_the_redesign(app, site, tmp_path, capsys):
    await show(Daemon(app.url, tmp_path), site, seconds=600, runs=4)
    before, after = capsys.readouterr().out.split("The shop is redesigned")
    checks = [shop.succeeded for shop in site.shops.values()]
    for text, first, passed in ((before, 1, checks[:2]), (after, 3, checks[2:])):
        assert re.search(
            rf"runs +{first}-{first + 1} +success +{50 * sum(passed)}% +replayed +0%.* decisions", text
        )
    assert site.design is REDESIGN


def test_the_shops_check_wants_the_change_that_was_asked_for_and_no_other():
    shop = new_shop(0)
    assert not shop.succeeded
    shop.changes.append(("refund", shop.goal.split()[-1]))
    assert shop.succeeded
    shop.changes.append(("ship", shop.goal.split()[-1]))
    assert not shop.succeeded
