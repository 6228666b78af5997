"""A task that is called by its name, with typed inputs."""

import pytest

from awmd_client.playwright import tool_definitions

PAGE = """<form
onsubmit="save('/polls', {title: t.value, size: z.value, open: o.checked, tags}); return false">
<label>Title <input id=t></label><label>Size <select id=z><option>S<option>M<option>L</select></label>
<label><input type=checkbox id=o> Public</label><label>Tag <input id=g></label>
<button type=button id=a onclick="tags.push(g.value); g.value = ''">Add</button>
<button id=s>Create</button></form>
<script>const tags = []</script>"""


@pytest.fixture
def polls(lab):
    lab.site.pages = {"/": PAGE}
    taught = (
        ("Lunch", "M", ("red", "tan"), False),
        ("Trip", "L", ("sea", "sun", "ice"), False),
        ("Song", "M", ("pop", "ska"), True),
        ("Film", "L", ("old", "new"), True),
    )
    for title, size, tags, is_public in taught:
        adding = (step for tag in tags for step in (("fill", "#g", tag), ("click", "#a")))
        steps = [("fill", "#t", title), ("select", "#z", size), *[("check", "#o")] * is_public, *adding]
        goal = f'Start a {"public " * is_public}poll "{title}" of size {size} with the tags {", ".join(tags)}'
        lab.teach(goal, *steps, ("click", "#s"))
    return lab


def test_lists_choices_and_boxes_can_be_given_and_nothing_is_dropped_in_silence(polls):
    recorder = polls.begin("I need another poll")
    (tool,) = (one["function"] for one in tool_definitions(polls.run.memory))
    assert tool["parameters"]["properties"] == {
        "title": {"type": "string"},
        "size": {"type": "string", "enum": ["S", "M", "L"]},
        "tag": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "public": {"type": "boolean"},
    }
    inputs = {"title": "Tea, or not", "size": "L", "tag": ["a b", "c", "d", "e"], "public": True}
    sent = 'POST /polls {"title":"Tea, or not","size":"L","open":true,"tags":["a b","c","d","e"]}'

    for wrong in ({"tag_9": "f"}, {"title": ["a", "b"]}, {"public": "perhaps"}):
        assert (recorder.execute(tool["name"], inputs | wrong).reason, polls.site.got) == ("arguments", [])
    assert recorder.execute(tool["name"], inputs).finished and polls.site.got == [sent]

    execution = polls.replay("Any words at all", task=tool["name"], inputs=inputs | {"public": False})
    assert execution.finished and polls.site.got == [sent.replace("true", "false")]
