"""How memory comes through a real upgrade: how soon a broken task is found, and runs alone again.

Each run first calls `recorder.replay()`. A script takes over only where that abstains or stops, and the
application's own data says whether the task was done. Every run is reported, and learned before the next.
A kind of task has five runs on the old release, and then seven on the new one, in two wordings by turns.

The goals, values and counts were fixed before the first run, and are model-written.
Wagtail and Jupyter Notebook are for development. MLflow is held out.
"""
