"""Bugs, put into the core on purpose."""

from awmd.core.judging.distil import Distiller
from awmd.core.learner import Learner

SECRET = "hunter2"


def failing_on(mark, function):
    """Does its work, so that there is something half done, and then fails where it sees the mark."""

    def buggy(*arguments, **named):
        result = function(*arguments, **named)
        if mark in repr((arguments, result)):
            raise KeyError(SECRET)
        return result

    return buggy


def break_judging(monkeypatch, mark):
    monkeypatch.setattr(Distiller, "distil", failing_on(mark, Distiller.distil))


def break_learning(monkeypatch, mark):
    monkeypatch.setattr(Learner, "observe", failing_on(mark, Learner.observe))
