"""The console's pages as a browser reads and sends them, without one."""

import html
import re


def words(page):
    main = page.text.partition("<main")[2].partition(">")[2]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", main)).split())


def said(page):
    """Its notice."""
    return html.unescape(re.search('role="status">(.*)</p>', page.text)[1])


def form_with(page, button):
    """The address and the fields of the first form that has this button."""
    for address, body in re.findall(r'<form method="post" action="([^"]+)"(.*?)</form>', page.text, re.S):
        if pressed := re.search(f"<button([^>]*)>{button}</button>", body):
            fields = re.findall(
                r'<input(?! type="(?:checkbox|radio))[^>]* name="([^"]+)"[^>]* value="([^"]*)"', body
            )
            fields += [(name, "on") for name in re.findall(r'<input[^>]* name="([^"]+)"[^>]* checked>', body)]
            fields += re.findall(r'<textarea[^>]* name="([^"]+)"[^>]*>(.*?)</textarea>', body, re.S)
            for name, options in re.findall(r'<select[^>]* name="([^"]+)"[^>]*>(.*?)</select>', body, re.S):
                value, text = re.search(r'<option(?: value="(\w*)")? selected>(\w*)', options).groups()
                fields.append((name, text if value is None else value))
            fields += re.findall(r'name="([^"]+)" value="([^"]*)"', pressed[1])
            return html.unescape(address), {name: html.unescape(value) for name, value in fields}
    raise AssertionError(f"no button {button!r} on a page that says: {words(page)}")


def press(http, page, button, **typed):
    address, fields = form_with(page, button)
    return http.post(address, data=fields | typed, headers={"referer": str(page.url)})
