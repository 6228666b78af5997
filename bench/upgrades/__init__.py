"""How memory comes through a real upgrade: whether a broken task heals, and how soon it runs alone again.

A kind of task has three taught runs and two replays on the old release, and then four runs on the new one,
in two wordings by turns. Each but the taught ones first calls `recorder.replay()`. A script takes over only
where that abstains or stops, in the varied manners of `bench.replay`. The application's own data says whether
the task was done. Every run is one user's, is reported, and is learned before the next.

The goals, values and counts were fixed before the first run, and are model-written.
Wagtail, Jupyter Notebook and MLflow are for development. Superset is held out.
"""
