"""A run may begin at the record that its goal names."""

from unittest.mock import patch
from urllib.parse import urlsplit

import pytest

from awmd_client.playwright._actor import Actor

TICKET = """<h1>Ticket %s</h1><table><tr><th>Owner<td>%s</table><form method=post>
<input type=hidden name=seen value=17989041359%05d><label>To <input id=to name=to></label>
<button id=go>Hand over</button></form>"""
OWNERS = {4: "ann", 9: "bob", 21: "cyd", 33: "dee"}
LIST = """<form method=post action=/plan><input type=hidden name=ids id=ids><button id=go>Plan</button></form>
<script>ids.value = Q.get('id')</script>"""


@pytest.fixture
def tickets(lab):
    lab.site.pages = {f"/ticket/{id}": TICKET % (id, owner, id) for id, owner in OWNERS.items()}
    lab.site.pages |= {"/": "<h1>Home</h1>", "/query": LIST, "/done": "<p role=status>Saved</p>"}
    lab.site.answer = lambda request: (303, "", {"Location": "/done"})
    return lab


def test_the_goals_record_is_written_to_whichever_page_the_caller_is_on(tickets):
    for goal, id, to in (("Give 4 to eve", 4, "eve"), ("Let fay have ticket #9", 9, "fay")):
        tickets.teach(goal, ("fill", "#to", to), ("click", "#go"), at=f"/ticket/{id}")

    for at in ("/ticket/21", "/ticket/33"):
        execution = tickets.replay("Give 21 to gus", at=at)
        assert execution.finished, (at, execution.detail)
        assert tickets.site.got == ["POST /ticket/21 seen=1798904135900021&to=gus"]
    assert tickets.replay("Give 4 to hal", at="/ticket/33").finished
    assert tickets.site.got[0].startswith("POST /ticket/4 ")
    # No run has shown that /ticket is not a tenant's name.
    assert (tickets.replay("Give 21 to gus", at="/").finished, tickets.site.got) == (False, [])


def test_a_question_with_no_step_is_answered_for_the_goals_record(tickets):
    for goal, id in (("Who owns ticket 4?", 4), ("Who has #9 now?", 9)):
        tickets.teach(goal, answer=OWNERS[id], at=f"/ticket/{id}")

    execution = tickets.replay("Who owns ticket 21?", at="/ticket/33")
    assert execution.answer == "cyd", execution.detail
    assert tickets.replay("Who owns ticket 4?", at="/ticket/33").answer == "ann"


def test_a_number_that_only_happened_to_stand_in_every_start_is_no_value(tickets):
    for to in ("eve", "fay"):
        tickets.teach(f"Give 4 stars to {to}", ("fill", "#to", to), ("click", "#go"), at="/ticket/4")

    assert tickets.begin("Give 9 stars to gus", at="/ticket/4").replay() is None


def test_a_list_in_the_query_follows_the_goal(tickets):
    tickets.teach("Plan #4 and #9", ("click", "#go"), at="/query?id=4,9")
    tickets.teach("Plan #21, #33 and #4", ("click", "#go"), at="/query?id=21,33,4")

    assert tickets.replay("Plan #9 and #33", at="/query?id=4").finished
    assert tickets.site.got == ["POST /plan ids=9,33"]


def test_a_goal_in_other_words_is_offered_the_tasks_of_its_page(tickets):
    for id, to in ((4, "eve"), (9, "fay")):
        tickets.teach(f"Give {id} to {to}", ("fill", "#to", to), ("click", "#go"), at=f"/ticket/{id}")

    tickets.begin("gus will do it", at="/ticket/21")
    assert [set(one.schema["required"]) for one in tickets.run.memory.workflows] == [{"ticket", "to"}]
    tickets.begin("gus will do it", at="/")
    assert not tickets.run.memory.workflows


def test_the_callers_own_query_stays_where_a_step_chooses_the_value(lab):
    lab.site.pages = {
        "/": """<button id=go onclick="save('/grades', {grade})">Save</button><script>let grade;
for (const one of Q.get('offer').split(',')) go.insertAdjacentHTML('beforebegin',
  `<label><input type=radio name=grade value=${one} onclick="grade = value">${one}</label>`)</script>"""
    }
    for grade in "BD":
        lab.teach(
            f"Give grade {grade}", ("check", f"[value={grade}]"), ("click", "#go"), at=f"/?offer=A,{grade}"
        )

    assert (lab.replay("Give grade C", at="/?offer=A,B").finished, lab.site.got) == (False, [])


def test_a_replay_waits_for_a_first_address_that_the_application_completes_by_itself(lab):
    lab.site.pages = {
        "/": """<div id=app hidden><label>Name <input id=n></label>
<button id=go onclick="save('/api/teams', {name: n.value})">Add</button></div>
<script>setTimeout(() => { location.hash = '#/teams'; app.hidden = false }, 300)</script>"""
    }
    for name in ("Red", "Blue"):
        wait = lambda recorder: lab.page.wait_for_url("**/teams")  # noqa: E731
        lab.teach(f"Add the team {name}", wait, ("fill", "#n", name), ("click", "#go"))

    assert lab.replay("Add the team Green", patience=10).finished
    assert lab.site.got == ['POST /api/teams {"name":"Green"}']


def test_a_list_may_be_sent_in_the_sites_order_but_with_no_other_item(tickets):
    tickets.site.pages["/query"] = LIST.replace("Q.get('id')", "Q.get('id').split(',').sort((a, b) => b - a)")
    tickets.teach("Plan #4 and #9", ("click", "#go"), at="/query?id=4,9")
    tickets.teach("Plan #21, #33 and #4", ("click", "#go"), at="/query?id=21,33,4")

    assert tickets.replay("Plan #9, #4 and #33", at="/query").finished
    assert tickets.site.got == ["POST /plan ids=33,9,4"]

    tickets.site.pages["/query"] = LIST.replace("Q.get('id')", "Q.get('id') + ',21'")
    assert (tickets.replay("Plan #9 and #33", at="/query").reason, tickets.site.got) == ("refused", [])


@pytest.mark.parametrize(
    ("form", "sent"), [("05/%s/27 18:00", "05/30/27 18:00"), ("2027-05-%sT18:00", "2027-05-30T18:00")]
)
def test_the_goals_date_is_found_before_a_time_of_day_that_runs_in_two_wordings_typed(tickets, form, sent):
    for goal, day in (("Set the deadline to 2027-05-14", 14), ("It is due on 2027-05-21", 21)):
        tickets.teach(goal, ("fill", "#to", form % day), ("click", "#go"), at="/ticket/4")

    assert tickets.replay("It is due on 2027-05-30", at="/ticket/4").finished
    assert tickets.site.got[0].endswith(f"&to={sent}")


@pytest.mark.parametrize(("taught_status", "is_finished"), [(200, False), (404, True)])
def test_a_page_that_is_not_there_is_a_stop_unless_it_was_so_when_taught(tickets, taught_status, is_finished):
    form = "<form method=post><button id=go>Watch</button></form>"
    for name, status in (("Alpha", taught_status), ("Beta", taught_status), ("Gamma", 404)):
        tickets.site.pages[f"/wiki/{name}"] = lambda request, status=status: (status, form, {})
    for name in ("Alpha", "Beta"):
        tickets.teach(f'Watch "{name}"', ("goto", None, f"/wiki/{name}"), ("click", "#go"))

    execution = tickets.replay('Watch "Gamma"')

    assert (execution.finished, len(tickets.site.got)) == (is_finished, is_finished)


@pytest.mark.parametrize("page_is_redesigned", [False, True])
def test_a_form_that_works_without_its_record_is_not_sent_for_one_that_is_missing(lab, page_is_redesigned):
    def serve(link):
        for name, status in (("Alpha", 200), ("Beta", 200), ("Gamma", 200), ("Delta", 404)):
            page = f"<h1>{name}</h1>" + link.replace("NAME", name)
            lab.site.pages[f"/wiki/{name}"] = lambda request, status=status, page=page: (status, page, {})

    listed = "".join(f"<li><a href=/wiki/{name}>{name}</a>" for name in ("Alpha", "Beta", "Gamma"))
    form = "<form method=post><button id=go>Flag</button></form>"
    lab.site.pages = {"/": listed, "/talk": form, "/done": "<p role=status>Flagged</p>"}
    lab.site.answer = lambda request: (303, "", {"Location": "/done"})
    serve("<a id=talk href=/talk?about=NAME>Discuss</a>")
    lab.teach('Flag "Alpha"', ("click", "text=Alpha"), ("click", "#talk"), ("click", "#go"))
    lab.teach('Flag "Beta"', ("goto", None, "/wiki/Beta"), ("click", "#talk"), ("click", "#go"))
    if page_is_redesigned:
        serve("")

    assert (lab.replay('Flag "Delta"').finished, lab.site.got) == (False, [])
    assert (lab.replay('Flag "Delta"', at="/wiki/Delta").finished, lab.site.got) == (False, [])
    assert (lab.replay('Flag "Gamma"').finished, lab.site.got) == (True, ["POST /talk?about=Gamma"])


def test_each_item_of_a_list_is_done_at_its_own_address(tickets):
    def hand_over(ids, to):
        steps = [(("goto", None, f"/ticket/{id}"), ("fill", "#to", to), ("click", "#go")) for id in ids]
        return [step for own in steps for step in own]

    for goal, ids, to in (("Give 4 and 9 to eve", [4, 9], "eve"), ("Let fay have #21, #4", [21, 4], "fay")):
        tickets.teach(goal, *hand_over(ids, to), task="hand_over", inputs={"tickets": ids, "to": to})

    inputs = {"tickets": [33, 9, 21], "to": "gus"}
    execution = tickets.replay("Gus takes 33, 9 and 21", task="hand_over", inputs=inputs)

    assert execution.finished, execution.detail
    assert [one.split()[1] for one in tickets.site.got] == ["/ticket/33", "/ticket/9", "/ticket/21"]


@pytest.mark.parametrize("notice", ["", "<div role=dialog aria-label=Cookies><button>Agree</button></div>"])
def test_a_way_that_begins_at_an_address_takes_no_look_at_the_page_that_it_leaves(tickets, notice):
    tickets.site.pages = {path: page + notice for path, page in tickets.site.pages.items()}
    for to in ("eve", "fay"):
        steps = ("goto", None, "/ticket/4"), ("fill", "#to", to), ("click", "#go")
        tickets.teach(f"Hand the ticket to {to}", *steps)
    look, seen = Actor.look, set()

    async def noting(actor, *focus):
        seen.add(urlsplit(actor.page.url).path)
        return await look(actor, *focus)

    with patch.object(Actor, "look", noting):
        execution = tickets.replay("Hand the ticket to gus")

    assert execution.finished, execution.detail
    assert tickets.site.got == ["POST /ticket/4 seen=1798904135900004&to=gus"]
    assert "/ticket/4" in seen and "/" not in seen
