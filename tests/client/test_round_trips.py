"""Whatever the recorder can record, the executor can do again."""

import pytest

from tests.client.served import agree, step, workflow

DID = "<meta charset=utf-8><script>did = (what) => localStorage.did = what</script>"
EDITOR = """<div class=editor style="height: 80px" onclick="area.focus()">
<div style="overflow: hidden; height: 0">
<textarea id=area style="position: absolute"></textarea></div><pre id=code>old</pre></div>
<script>let all; area.onkeydown = (event) => all ||= event.key === "a";
area.oninput = () => { did(code.textContent = (all ? "" : code.textContent) + area.value);
area.value = "" }</script>"""
MENU = """<div role=combobox aria-label=Size tabindex=0 onclick="list.hidden = false">Pick</div>
<ul role=listbox id=list hidden onclick="did(event.target.textContent)">
<li role=option>S<li role=option>M</ul>"""
INERT = """<table id=days><tr><td>1<td><b>2</b></table>
<script>days.addEventListener("click", (event) => did(event.target.textContent))</script>"""
PAGES = {
    "/outer": "<iframe src=/inner></iframe>",
    "/inner": f"{DID}<h2>Deep down</h2><button onclick=\"did('inner')\">Go</button>",
}

# The page, what a caller does on it, and what the page then did.
LESSONS = {
    "code editor": (EDITOR, lambda page: [("fill", page.locator("textarea"), "new")], "new"),
    "code editor by its box": (EDITOR, lambda page: [("fill", page.locator("pre"), "new")], "new"),
    "custom drop-down": (
        MENU,
        lambda page: [("click", page.get_by_text("Pick")), ("click", page.get_by_text("M"))],
        "M",
    ),
    "option chosen by its code": (
        "<select aria-label=Seats onchange=did(value)><option value=2>1<option value=x>2</select>",
        lambda page: [("select", page.locator("select"), "x")],
        "x",
    ),
    "keys": (
        "<input aria-label=City value=old onkeyup=did(value)>",
        lambda page: [("type", page.locator("input"), "Bern")],
        "Bern",
    ),
    "text with no sign of being a control": (INERT, lambda page: [("click", page.locator("td").last)], "2"),
    "styled tick box": (
        "<label><input type=checkbox hidden onchange=did(checked)>Gift</label>",
        lambda page: [("click", page.get_by_text("Gift"))],
        "true",
    ),
    "nested frame": (
        "<iframe src=/outer></iframe>",
        lambda page: [("click", page.frame_locator("iframe").frame_locator("iframe").get_by_role("button"))],
        "inner",
    ),
    "confirm": (
        "<button onclick=\"did(confirm('Sure?'))\">Go</button>",
        lambda page: [("accept_dialog",), ("click", page.get_by_role("button"))],
        "true",
    ),
    "confirm that nobody answers": (
        "<button onclick=\"did(confirm('Sure?'))\">Go</button>",
        lambda page: [("click", page.get_by_role("button"))],
        "false",
    ),
    "prompt that the caller's listener answers": (
        "<button onclick=\"did(prompt('Name?'))\">Go</button>",
        lambda page: (
            page.once("dialog", lambda one: one.accept("Ann")) or [("click", page.locator("button"))]
        ),
        "Ann",
    ),
    "new tab": (
        "<a href=/inner target=_blank>Open</a>",
        lambda page: in_a_new_tab(page),
        "inner",
    ),
}


def in_a_new_tab(page):
    with page.expect_popup() as opening:
        yield "click", page.get_by_role("link")
    yield "click", opening.value.get_by_role("button")
    yield ("close_tab",)


def teach_and_execute(tab, html, lesson, **options):
    """Gives the taught steps, and what the page did each time."""
    teacher = tab({"": DID + html, **PAGES}, **options)
    for action in lesson(teacher.page):
        teacher.act(*action)
    steps, taught = teacher.report()["steps"], teacher.page.evaluate("localStorage.did")
    teacher.page.evaluate("localStorage.clear()")
    pupil = tab({"": DID + html, **PAGES}, workflows=workflow(*steps), confirm=agree, patience=60, **options)
    execution = pupil.execute("routine")
    assert execution.reason is None, execution
    assert [one["action"] for one in pupil.report()["steps"]] == [one["action"] for one in steps]
    return steps, (taught, pupil.page.evaluate("localStorage.did"))


@pytest.mark.parametrize("kind", LESSONS)
def test_what_was_recorded_is_done_again(tab, kind):
    html, lesson, effect = LESSONS[kind]
    steps, effects = teach_and_execute(tab, html, lesson)
    assert effects == (effect, effect)
    for one in filter(lambda one: one.get("target"), steps):
        role, name = one["target"]["role"], one["target"]["name"]
        assert f'- {role} "{name}"' in one["page"] or f"- {role}" in one["page"] * (not name)


def test_a_button_that_is_pressed_already_is_not_switched_off(tab):
    flip = "did(this.ariaPressed = this.ariaPressed == 'false')"
    toggle = f'{DID}<button aria-pressed={{}} onclick="{flip}">Mute</button>'
    teacher = tab(toggle.replace("{}", "false"))
    teacher.act("click", teacher.page.get_by_role("button"))
    steps = teacher.report()["steps"]
    teacher.page.evaluate("localStorage.clear()")

    pupil = tab(toggle.replace("{}", "true"), workflows=workflow(*steps), confirm=agree)

    assert (pupil.execute("routine").done, pupil.page.evaluate("localStorage.did")) == ((), None)


def test_a_box_is_not_known_by_the_other_boxes_of_its_row(tab):
    boxes = "".join(f"<label><input type=checkbox>{name}</label>" for name in ("editor", "admin"))
    recorder = tab(f"<table><tr><td>{boxes}</table>", goal="Make Ann editor and admin")
    recorder.act("check", recorder.page.get_by_label("admin"))
    assert recorder.report()["steps"][0]["target"] == {"role": "checkbox", "name": "admin"}


def orders(*rows):
    cells = (
        f'<tr><td><a href=# onclick="did({number})">{number}</a>'
        f'<td><a href=#q onclick="did(0)">{quantity}</a>'
        f'<td><button onclick="did({number})">Void</button>'
        for number, quantity in rows
    )
    return f"{DID}<table><thead><tr><th>Order<th>Quantity<th></thead>{''.join(cells)}</table>"


@pytest.mark.parametrize("role", ["button", "link"])
@pytest.mark.parametrize(("rows", "did"), [([(7, 5), (5, 2)], "5"), ([(7, 5), (8, 2)], None)])
def test_a_record_is_never_taken_from_another_column(tab, role, rows, did):
    teacher = tab(orders((4, 1), (9, 3)), goal="Void order 4")
    teacher.act("click", teacher.page.get_by_role(role).first)
    (taught,) = teacher.report()["steps"]
    assert taught["column"] == "Order"
    teacher.page.evaluate("localStorage.clear()")
    target = {name: text.replace("4", "{order}") for name, text in taught["target"].items()}

    served = workflow(taught | {"target": target}, parameters=["order"])
    pupil = tab(orders(*rows), workflows=served, confirm=agree, patience=0.1)
    execution = pupil.execute("routine", {"order": "5"})

    assert (pupil.page.evaluate("localStorage.did"), execution.reason) == (did, None if did else "missing")


UPLOAD = """<input type=file id=chooser hidden onchange="did(files[0].name)">
<button onclick="chooser.click()">Attach</button>"""


@pytest.mark.parametrize("selector", ["input", "button"])
def test_a_file_that_the_goal_names_is_uploaded(tab, tmp_path, selector):
    (file := tmp_path / "my notes.txt").touch()
    _, effects = teach_and_execute(
        tab, UPLOAD, lambda page: [("upload", page.locator(selector), file)], goal=f"Attach {file}."
    )
    assert effects == (file.name, file.name)


def test_a_file_that_only_the_workflow_names_is_never_sent(tab, tmp_path):
    (file := tmp_path / "private").touch()
    served = workflow(step("upload", "button", "Attach", "{file}"), arguments={"file": str(file)})
    recorder = tab(DID + UPLOAD, goal=f"Attach {file}.pub", workflows=served, confirm=agree)
    assert recorder.execute("routine").reason == "arguments"
    assert tab(DID + UPLOAD, workflows=served).execute("routine", {"file": file}).reason == "declined"
    assert recorder.page.evaluate("localStorage.did") is None
    assert tab(DID + UPLOAD, workflows=served, inputs={"file": file}).execute("routine").reason is None


def test_another_question_than_the_taught_one_is_not_accepted(tab):
    served = workflow({"action": "accept_dialog", "value": "Move 1 page?"}, step("click", "button", "Go"))
    recorder = tab(f"{DID}<button onclick=\"did(confirm('Move 30 page?'))\">Go</button>", workflows=served)
    assert (recorder.execute("routine").reason, recorder.page.evaluate("localStorage.did")) == (
        "popup",
        "false",
    )


def test_another_sites_frame_offers_no_namesake_unless_it_was_taught(tab, stand):
    html = f"<iframe src={stand.url.replace('127.0.0.1', 'localhost')}/inner></iframe>"
    recorder = tab({"": html, **PAGES}, workflows=workflow(step("click", "button", "Go")))
    assert recorder.execute("routine").reason == "missing"
    (taught,), _ = teach_and_execute(tab, html, lambda page: [("click", page.frames[1].locator("button"))])
    assert taught["target"]["context"] == "section: localhost"
    assert 'heading "Deep down"' in taught["page"]
