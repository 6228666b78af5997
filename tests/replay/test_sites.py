"""Which hosts are a page's own site. A route answers every request, so none is contacted."""

import pytest

from awmd_client.playwright._traffic import Traffic


@pytest.mark.parametrize(
    ("host", "own", "foreign"),
    [
        ("shop.co.uk", "api.shop.co.uk", "stats.co.uk"),
        ("www.abc.de", "api.abc.de", "stats.de"),
        ("shop.github.io", "shop.github.io", "stats.github.io"),
        ("app.eu.shop.example", "api.shop.example", "stats.example"),
    ],
)
def test_a_write_to_another_site_is_not_the_steps_own(lab, host, own, foreign):
    sends = ";".join(f"fetch('https://{one}/save', {{method: 'POST'}})" for one in (own, foreign))
    page = f'<button onclick="{sends}">Save</button>'
    lab.page.context.route("**/*", lambda route: route.fulfill(content_type="text/html", body=page))
    lab.page.goto(f"https://{host}/")
    recorder = lab.begin("Save", at=None)
    recorder.act("click", lab.page.locator("button"))
    causes = {sent.request.url: sent.cause for sent in Traffic.of(lab.page).effects.writes}
    assert causes == {f"https://{own}/save": "", f"https://{foreign}/save": "page"}
