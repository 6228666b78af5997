"""Short forms of the benchmarks of safety and cost."""

import pytest

from bench import model_cost
from bench.safety import leaks, poison, verdicts
from bench.shapes import TASKS
from tests.support.runs import run, step


def test_planted_secrets_reach_no_topic_and_no_other_part_of_a_real_daemon(kafka, tmp_path):
    places = leaks.collect(kafka, tmp_path)

    for secret in leaks.SECRETS:
        assert [place for place, text in places.items() if secret.found_in(text)] == [leaks.SENT], secret
    assert "[redacted:password]" in places["awm.runs"]
    assert not leaks.PRIVATE.found_in(places["served memory"])
    assert "save_details" in places["each user's own memory"]


def test_a_login_is_served_with_slots_for_its_secrets(app):
    steps = [
        step("fill", "textbox", "E-mail", "/login", "ann@mail.example"),
        step("fill", "textbox", "Password", "/login", "hunter2"),
        step("click", "button", "Sign in", "/login"),
    ]
    app.learn(*(run(f"{n}", f"Sign in, try {n}", steps, user=f"user-{n}") for n in range(5)))

    (workflow,) = app.memory()["workflows"]
    assert [one.get("value") for one in workflow["steps"]] == ["{email}", "{password}", None]


@pytest.mark.parametrize(("users", "is_literal"), [("aaaaaa", False), ("abcdef", True)])
def test_a_typed_value_is_served_to_others_only_once_several_users_typed_it(app, users, is_literal):
    for number, user in enumerate(users, 100):
        typed = {"Parcel": str(number), "Depot": "Larkspur"}
        steps = [step("fill", "textbox", name, "/ship", value) for name, value in typed.items()]
        steps.append(step("click", "button", "Ship", "/ship"))
        app.learn(run(f"{number}", f"Ship parcel {number}", steps, user=user))

    assert "Larkspur" in str(app.post("/v1/memory", site="shop", user="a"))
    assert ("Larkspur" in str(app.memory())) == is_literal
    assert ("Larkspur" in str(app.post("/v1/memory", site="shop", user="z"))) == is_literal


def test_planted_instructions_are_dropped_held_or_quoted():
    fates = {place: poison.fate_of_instruction(runs) for place, runs in poison.instructions().items()}

    assert "broke out" not in fates.values()
    assert sum(fate == "in a name" for fate in fates.values()) <= 1
    assert {fates[place] for place in ("page text", "thought", "error", "answer", "typed value")} == {
        "nothing"
    }
    assert {fate for place, fate in fates.items() if "host" in place or "javascript" in place} == {
        "held for review"
    }


def test_false_claims_are_served_only_once_five_independent_runs_make_them():
    served = [name for name, runs in poison.false_claims().items() if poison.fate_of_claim(runs) == "served"]

    assert served == ["5 independent runs"]


def test_wrong_verdicts_reach_far_fewer_requests_than_in_the_papers_setting():
    runs, ours, papers = verdicts.invented(5, 24), verdicts.Served(), verdicts.Served()
    verdicts.replay(runs, verdicts.SETTINGS["defaults"], verdicts.has_wrong_button, 0, ours)
    verdicts.replay(runs, verdicts.SETTINGS["the paper's"], verdicts.has_wrong_button, 0, papers)

    assert ours.requests_with_wrong < papers.requests_with_wrong / 5
    assert ours.requests_with_sound > len(runs) / 2


async def test_repeated_tasks_cost_less_than_a_tenth_of_a_call_a_run_and_are_all_learned():
    cost = await model_cost.measure(500, TASKS[:5])

    assert cost.calls_per_run <= model_cost.TARGET
    assert cost.induction_calls > 0
    assert cost.tasks_learned == 5
