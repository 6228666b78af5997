"""python -m bench.speed [NAME...]"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from awmd.stream.broker import local_broker
from bench.speed import delays, growth, learning, serving, throughput
from bench.speed.rig import Figures, Rig
from tests.support.postgres import running_postgres

RESULTS = Path(__file__).parents[1] / "results"
MEASUREMENTS: dict[str, Callable[[Rig], Figures]] = {
    "throughput": throughput.without_model,
    "recorded": throughput.with_recorded_writes,
    "quiet-sites": throughput.over_quiet_sites,
    "slow-model": throughput.with_slow_model,
    "slow-model-no-pages": throughput.with_slow_model_and_no_pages,
    "growth": growth.cost_by_history,
    "diverse": growth.cost_of_diverse_runs,
    "learn": learning.cost_by_count,
    "serving": serving.memory_latency,
    "delays": delays.at_half_load,
    "busy-site": delays.beside_a_busy_site,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - MEASUREMENTS.keys():
        sys.exit(f"there is no measurement {min(unknown)!r}: choose among {', '.join(MEASUREMENTS)}")
    RESULTS.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        local_broker(Path(folder)) as kafka,
        running_postgres(durable=True) as postgres,
    ):
        for name in names or MEASUREMENTS:
            print(name, flush=True)
            started = time.monotonic()
            figures = MEASUREMENTS[name](Rig.new(kafka, postgres))
            figures["seconds to measure"] = time.monotonic() - started
            for what, figure in figures.items():
                print(f"  {what:44} {figure:12,.3f}")
            (RESULTS / f"speed-{name}.json").write_text(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(sys.argv[1:])
