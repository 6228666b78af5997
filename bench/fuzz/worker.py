"""The fuzzer on one store. It has a process of its own, which libFuzzer ends without cleaning up."""

import json
import sys
import traceback
from dataclasses import asdict, dataclass, field
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["awmd"]):
    from awmd.core.model.errors import Defect
    from bench.fuzz.choices import Choices
    from bench.fuzz.story import Story
    from tests.support.app import running_app

_INPUT_BYTES = 2048
_HANG_SECONDS = 120


@dataclass
class Tally:
    inputs: int = 0
    runs: int = 0
    workflows_served: int = 0
    slowest_seconds: float = 0
    # For each error and place, the file of the first input that raised it.
    failures: dict[str, str] = field(default_factory=dict)


def describe(error: BaseException) -> str:
    error = error.__cause__ if isinstance(error, Defect) and error.__cause__ else error
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((one for one in reversed(frames) if "awmd" in Path(one.filename).parts), frames[-1])
    return f"{type(error).__name__} in {Path(frame.filename).name}:{frame.lineno}"


def main(location: str, folder: Path, seconds: int) -> None:
    """Goes on past a failure, so that one run finds them all."""
    tally = Tally()

    def try_input(data: bytes) -> None:
        tally.inputs += 1
        story = Story(app, Choices(data), f"n{tally.inputs}")
        try:
            story.play()
        except Exception as error:
            if (failure := describe(error)) not in tally.failures:
                (path := folder / f"failure-{len(tally.failures)}").write_bytes(data)
                tally.failures[failure] = str(path)
        tally.runs += len(story.learned)
        tally.workflows_served += story.workflows_served
        if story.slowest_seconds > tally.slowest_seconds:
            tally.slowest_seconds = story.slowest_seconds
            (folder / "slowest").write_bytes(data)
        (folder / "tally.json").write_text(json.dumps(asdict(tally)))

    flags = [f"-max_total_time={seconds}", f"-max_len={_INPUT_BYTES}", "-len_control=0", "-seed=1"]
    flags += [f"-timeout={_HANG_SECONDS}", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], try_input)
    with running_app(location) as app:
        atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
