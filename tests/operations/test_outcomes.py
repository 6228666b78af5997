from tests.support.runs import cancel_order, step, with_pages


def test_a_late_success_teaches(app):
    app.learn(cancel_order(1, success=None))
    assert app.get("/v1/sites/shop")["not_learning"] == "no outcomes and no model"
    answer = app.post("/v1/runs/cancel-1/outcome", success=True)
    assert (answer["verdict"], answer["basis"]) == ("success", "check")
    assert "Cancel order" in app.controls()
    site = app.get("/v1/sites/shop")
    assert (site["runs"], site["not_learning"]) == (1, None)


def test_a_late_failure_withdraws_what_rested_on_that_run_alone(app):
    app.learn(cancel_order(1), cancel_order(2))
    app.post("/v1/runs/cancel-1/outcome", success=False)
    assert "Cancel order" in app.controls()
    app.post("/v1/runs/cancel-2/outcome", success=False, reason="the order is still open")
    assert app.memory()["workflows"] == []
    assert app.get("/v1/runs/cancel-2")["reason"] == "the order is still open"
    assert app.get("/v1/sites/shop")["success_rate"] == 0


def test_an_outcome_that_overtakes_its_run_waits_for_it(app):
    assert app.http.post("/v1/runs/cancel-1/outcome", json={"success": False}).status_code == 202
    assert app.http.get("/v1/runs/cancel-1").status_code == 404
    app.learn(cancel_order(1, success=True))
    assert app.get("/v1/runs/cancel-1")["verdict"] == "failure"
    assert app.memory()["workflows"] == []


def test_a_second_delivery_does_not_undo_an_outcome(app):
    app.learn(cancel_order(1, id="team/7"))
    app.post("/v1/runs/team/7/outcome", success=False)
    app.learn(cancel_order(1, id="team/7"))
    assert app.get("/v1/runs/team/7")["verdict"] == "failure"


def test_a_late_outcome_teaches_what_a_prompt_one_does(app):
    def with_a_detour(site, success):
        run = cancel_order(1042, site=site, id=site, success=success)
        run["steps"].insert(3, step("click", "link", "Invoice 1042 of Ada", "/orders"))
        return with_pages(run)

    app.learn(with_a_detour("prompt", True), with_a_detour("late", None))
    app.post("/v1/runs/late/outcome", success=True)
    assert app.memory("late")["workflows"]
    assert [one["steps"] for one in app.memory("late")["workflows"]] == [
        one["steps"] for one in app.memory("prompt")["workflows"]
    ]


def test_a_workflow_that_lost_its_only_check_on_a_frozen_site_leaves_at_the_thaw(app):
    app.learn(cancel_order(1), cancel_order(2, success=None, claimed_success=True))
    app.policy(frozen=True)
    app.post("/v1/runs/cancel-1/outcome", success=False)
    assert app.memory()["workflows"]

    app.policy(frozen=False)

    assert app.memory()["workflows"] == []
