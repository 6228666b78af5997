"""Judges and learns the runs of one file in memory: `awmd learn` without its readers and its store."""

import gc
import sys
from pathlib import Path

from awmd.cli import collector
from awmd.core.learner import LearningOptions
from awmd.core.model.runs import parse_run
from awmd.core.retrieval.index import RetrievalOptions
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.replay import Replay

if __name__ == "__main__":
    gc.set_threshold(collector.THRESHOLD)  # As the command does.
    replay = Replay(JudgeOptions(), LearningOptions(), RetrievalOptions())
    with Path(sys.argv[1]).open("rb") as lines:
        for line in lines:
            replay.learn(replay.judge(parse_run(line)))
