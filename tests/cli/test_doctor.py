from tests.support.daemon import Daemon, awmd, free_port
from tests.support.kafka import options_for


def lines_of(result):
    return {tuple(line.split()[:2]): line for line in result.stdout.splitlines()}


def test_a_healthy_install_passes_and_what_keeps_a_model_from_judging_is_named(kafka, tmp_path):
    settings = {"kafka": kafka, "topic_prefix": options_for(kafka).topic_prefix, "dir": tmp_path}
    with Daemon("up", **settings) as daemon:
        # Whether Chromium has its sandbox depends on the machine, and on who runs the test.
        result = awmd("doctor", url=daemon.url, probe_needs_sandbox="false", **settings)
        model = {"model": "any", "model_daily_calls": 0, "OPENAI_BASE_URL": f"{daemon.url}/v1"}
        with_model = awmd("doctor", **model, **settings)
        unknown_run = awmd("run", "r1", url=daemon.url)
    assert "have spent it" in lines_of(with_model)["warning", "budget"] and "budget" in unknown_run.stderr
    assert "again with AWMD_MODEL set" in lines_of(with_model)["error", "Kafka"]
    assert result.returncode == 0, result.stdout
    assert {("ok", part) for part in ("daemon", "store", "Kafka", "model", "browser")} <= set(
        lines_of(result)
    )


def test_each_broken_part_is_named_with_how_to_mend_it(tmp_path):
    away = f"127.0.0.1:{free_port()}"
    result = awmd(
        "doctor",
        store=f"postgresql://awmd:hunter2@{away}/awmd",
        kafka=away,
        model="any",
        OPENAI_BASE_URL=f"http://{away}/v1",
        PATH=tmp_path,
        PLAYWRIGHT_BROWSERS_PATH=tmp_path,
    )
    lines = lines_of(result)
    assert (result.returncode, result.stderr) == (1, "awmd: 3 checks failed\n")
    assert "AWMD_STORE" in lines["error", "store"] and "hunter2" not in result.stdout
    assert "AWMD_KAFKA" in lines["error", "Kafka"]
    assert "OPENAI_BASE_URL" in lines["error", "model"]
    assert "install" in lines["warning", "browser"].lower()
