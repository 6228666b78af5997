"""Whole tasks done with no model, on real applications, beside a cache of the last run.

Scripts teach three runs of each kind of task through the recorder, each in another manner (manner.py).
The executor alone then gets four fresh goals of each kind. A goal is done when the replay finishes, the
kind's check passes on the application's tables, and nothing changed that the plain script does not change.
For a near miss, any change is wrong. Fresh goals are also tried on pages that have been tampered with
(tamper.js). The data is put back before every run.

The goals, values, seeds and counts were fixed before the first replay, and are model-written.
"""
