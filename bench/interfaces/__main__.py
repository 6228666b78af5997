"""python -m bench.interfaces [NAME...]"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.interfaces import client, commands, importers
from bench.interfaces.timing import Figure

RESULTS = Path(__file__).parents[1] / "results"
MEASUREMENTS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    "start": commands.starts,
    "learn": commands.learning,
    "import": importers.reading,
    "fetch": client.fetching,
    "report": client.reporting,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - MEASUREMENTS.keys():
        sys.exit(f"there is no measurement {min(unknown)!r}: choose among {', '.join(MEASUREMENTS)}")
    RESULTS.mkdir(exist_ok=True)
    print("| what | ms | baseline | ms | ratio |\n| --- | --- | --- | --- | --- |")
    for name in names or MEASUREMENTS:
        figures = []
        with tempfile.TemporaryDirectory() as folder:
            for figure in MEASUREMENTS[name](Path(folder)):
                what, took, baseline, base = figure
                cells = (what, f"{1000 * took:,.1f}", baseline, f"{1000 * base:,.1f}", f"{took / base:.1f}")
                print(f"| {' | '.join(cells)} |", flush=True)
                figures.append(figure._asdict())
        (RESULTS / f"interfaces-{name}.json").write_text(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(sys.argv[1:])
