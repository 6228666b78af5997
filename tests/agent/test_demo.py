import re
from statistics import mean

from examples.daemon import Daemon
from examples.demo.__main__ import show
from examples.demo.pages import NEW_WRITE
from examples.demo.shop import new_shop


async def test_a_short_demo_reports_its_runs_through_each_change(app, site, tmp_path, capsys):
    await show(Daemon(app.url, tmp_path), site, seconds=600, runs=4)
    parts = re.split("The shop is redesigned|Now a write changes", capsys.readouterr().out)
    checks = [shop.succeeded for shop in site.shops.values()]
    for text, (first, last) in zip(parts, ((1, 2), (3, 3), (4, 4)), strict=True):
        passed = mean(checks[first - 1 : last])
        assert re.search(
            rf"runs +{first}-{last} +success +{passed:.0%} +replayed +0% +healed 0 +refused 0", text
        )
    assert site.design is NEW_WRITE


def test_the_shops_check_wants_the_change_that_was_asked_for_and_no_other():
    shop = new_shop(0)
    assert not shop.succeeded
    shop.changes.append(("refund", shop.goal.split()[-1]))
    assert shop.succeeded
    shop.changes.append(("ship", shop.goal.split()[-1]))
    assert not shop.succeeded
