"""An invented back office and a fleet of scripted agents, against the real learner and retrieval.

It makes runs as the judge passes them on, so that a hundred thousand of them take a minute.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from awmd.core.learner import Learner, LearningOptions
from awmd.core.matching.steps import step_matches
from awmd.core.model.evidence import JudgedRun, JudgedStep, PageDigest, Verdict
from awmd.core.model.policy import Policy
from awmd.core.model.runs import Agent, MemoryEcho, Stop, Target, Usage
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.arms import arm_of
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.replayable import records_of
from awmd.core.site.history import Cause, Event, Snapshot
from awmd.core.site.site import Site

HOME = "https://shop.example"
_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
_RETRIEVAL = RetrievalOptions()


@dataclass(frozen=True)
class Move:
    """`{}` stands for the task's value."""

    action: str
    role: str
    name: str
    path: str

    def step(self, value: str, page: int | None) -> JudgedStep:
        url = HOME + self.path
        if self.action == "goto":
            return JudgedStep(action="goto", value=HOME + self.name, url=url, page=page)
        typed = value if self.action == "fill" else None
        return JudgedStep(
            action=self.action, target=Target(role=self.role, name=self.name), value=typed, url=url, page=page
        )


@dataclass(frozen=True)
class Task:
    goal: str
    moves: tuple[Move, ...]
    # Whether the site still lets it be done, after all of its moves.
    is_possible: bool = True


def _task(goal: str, section: str, *moves: tuple[str, str, str, str]) -> Task:
    return Task(goal, (Move("click", "link", section, "/"), *(Move(*move) for move in moves)))


def shop() -> dict[str, Task]:
    find = (("fill", "searchbox", "Find an order", "/orders"), ("click", "button", "Look up", "/orders"))
    return {
        "cancel": _task("Cancel order {}", "Orders", *find, ("click", "button", "Void", "/orders/found")),
        "refund": _task("Refund order {}", "Orders", *find, ("click", "button", "Pay back", "/orders/found")),
        "product": _task(
            'Add a product called "{}"',
            "Catalogue",
            ("click", "button", "New item", "/catalogue"),
            ("fill", "textbox", "Title", "/catalogue/new"),
            ("click", "button", "Save", "/catalogue/new"),
        ),
        "coupon": _task(
            'Create the coupon "{}"',
            "Promotions",
            ("fill", "textbox", "Code", "/promotions"),
            ("click", "button", "Save", "/promotions"),
        ),
        "invite": _task(
            'Invite the colleague "{}"',
            "Staff",
            ("click", "tab", "Pending", "/staff"),
            ("fill", "textbox", "Login", "/staff/pending"),
            ("click", "button", "Send", "/staff/pending"),
        ),
    }


@dataclass
class Fleet:
    """How the agents behave, and what their runs carry."""

    model: str = "first"
    # The chance of success with a workflow that fits the site, and with none.
    guided: float = 1.0
    unguided: float = 1.0
    pages: bool = True
    stops: bool = False
    echo: bool = True
    # The share of failures that end on a page without the next target, as when a search finds nothing.
    absent_targets: float = 0
    # The chance of success with this workflow, where it is not `guided`.
    effect: Callable[[Workflow], float | None] = lambda workflow: None


@dataclass
class World:
    seed: int = 0
    fleet: Fleet = field(default_factory=Fleet)
    tasks: dict[str, Task] = field(default_factory=shop)
    options: LearningOptions = field(default_factory=LearningOptions)
    policy: Policy = field(default_factory=Policy)

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.site = Site("default", "shop", policy=self.policy)
        self.learner = Learner(self.site, self.options, {})
        self.events: list[Event] = []
        self.runs = 0
        # How often each revision has been served.
        self.servings = Counter[str]()
        self._indexes: dict[str, tuple[Snapshot, Index]] = {}

    def play(self, count: int, *kinds: str) -> list[JudgedRun]:
        """The kinds of task take turns."""
        names = kinds or list(self.tasks)
        return [self.send(self.attempt(names[turn % len(names)])) for turn in range(count)]

    def send(self, run: JudgedRun) -> JudgedRun:
        self.learner.observe(run, self.now)
        self.commit()
        return run

    def commit(self) -> None:
        self.events += self.site.new_events
        self.site.mark_saved()

    def edit(self, workflow: Workflow) -> None:
        self.learner.publish({workflow.id: workflow}, Cause("edited", "by an operator", self.now, "operator"))
        self.commit()

    def release(self, workflow: Workflow) -> None:
        """As if learning had proposed it."""
        self.learner.releases.release({workflow.id: workflow}, Cause("learned", "reworded", self.now))
        self.learner.tick(self.now)
        self.commit()

    def logged(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def change(self, old: str, *new: Move, only: str | None = None, **fields: str) -> None:
        """Replaces the moves on controls of that name with others, or changes their fields."""

        def moves(task: Task) -> Iterator[Move]:
            for move in task.moves:
                yield from [move] if move.name != old else [replace(move, **fields)] if fields else new

        for kind, task in self.tasks.items():
            if only in (None, kind):
                self.tasks[kind] = replace(task, moves=tuple(moves(task)))

    def served_for(self, kind: str) -> Workflow | None:
        """The stable workflow that does the task as the site now wants it."""
        steps = [move.step("x", None) for move in self.tasks[kind].moves]
        fitting = (_by_best_way(one, steps) for one in self.site.stable.workflows.values())
        return next((one for one in fitting if _fits(one, steps) == len(steps) == len(one.steps)), None)

    def attempt(self, kind: str) -> JudgedRun:
        self.runs, self.now = self.runs + 1, self.now + timedelta(seconds=1)
        task, fleet, id = self.tasks[kind], self.fleet, f"{self.seed}-{self.runs}"
        value = "".join(self.random.choices(_SYLLABLES, k=3)).upper() + str(self.random.randrange(100, 999))
        goal = task.goal.format(value)
        echo, served = self._memory(id, goal)
        self.servings.update(one.revision for one in served)
        steps = [move.step(value, at if fleet.pages else None) for at, move in enumerate(task.moves)]
        # An agent tries the first workflow, if that is one for its task.
        wordings = [wording for one in served[:1] for case in one.as_cases for wording in case.goals]
        plan = _by_best_way(served[0], steps) if any(one[:6] == goal[:6] for one in wordings) else None
        fitting = _fits(plan, steps) if plan else 0
        is_guided = plan is not None and fitting == len(steps) == len(plan.steps)
        effects = [effect for one in served if (effect := fleet.effect(one)) is not None]
        success = self.random.random() < min(effects, default=fleet.guided if is_guided else fleet.unguided)
        success &= task.is_possible
        is_stuck = plan is not None and fitting < len(plan.steps)
        if plan and is_stuck and fleet.stops:
            echo = echo.model_copy(update={"stops": (Stop(workflow=plan.id, step=fitting),)})
        if not success:
            steps = steps[: fitting if plan and not is_guided else self.random.randint(1, len(steps))]
        paths = [*(move.path for move in task.moves), "/done"][: len(steps) + 1]
        pages = [self.page(task, at) for at in range(len(paths))] if fleet.pages else []
        if pages and not success and self.random.random() < fleet.absent_targets:
            pages[-1] = self.page(Task("", ()), 0)
        return JudgedRun(
            id=id,
            namespace="default",
            site="shop",
            goal=goal,
            steps=tuple(steps),
            verdict=Verdict(kind="success" if success else "failure", basis="check", reason="checked"),
            fingerprint=id,
            received_at=self.now,
            final_url=HOME + paths[-1],
            final_page=len(steps) if fleet.pages else None,
            memory=echo if fleet.echo else None,
            usage=Usage(input_tokens=round(self.random.gauss(3000 if is_guided else 5000, 500))),
            agent=Agent(name="bot", model=fleet.model),
            pages=tuple(pages),
        )

    def page(self, task: Task, at: int) -> PageDigest:
        """What is there before the task's move of that index. A menu's entry shows once the menu is open."""
        path = task.moves[at].path if at < len(task.moves) else "/done"
        controls = [("link", "Home"), ("link", "Help")]
        for other in self.tasks.values():
            for before, move in zip((None, *other.moves), other.moves, strict=False):
                is_folded = before is not None and before.role == "menuitem" and before not in task.moves[:at]
                if (move.path == path or before is None) and not is_folded and move.action != "goto":
                    controls.append((move.role, move.name))
        return PageDigest(title="Back office", controls=tuple(dict.fromkeys(controls)))

    def _memory(self, run_id: str, goal: str) -> tuple[MemoryEcho, list[Workflow]]:
        site = self.site
        arm = arm_of(run_id, site.policy, has_canary=site.canary is not None)
        snapshot = site.canary if arm == "canary" and site.canary else site.stable
        if arm in ("holdout", "off"):
            return MemoryEcho(version=snapshot.version, arm=arm), []
        known, index = self._indexes.get(arm, (None, None))
        if index is None or known is not snapshot:
            index = Index(snapshot.workflows.values(), index)
            self._indexes[arm] = snapshot, index
        served = [
            one.workflow
            for one in index.select(Query(goal, HOME), _RETRIEVAL, records_of(site.ledger)).workflows
        ]
        return MemoryEcho(
            version=snapshot.version, arm=arm, workflows=tuple(one.id for one in served)
        ), served


def _by_best_way(workflow: Workflow, steps: Sequence[JudgedStep]) -> Workflow:
    """With the steps of the way that an agent gets furthest by."""
    others = [workflow.revised(steps=way.steps) for way in workflow.as_cases[0].ways[1:]]
    return max([workflow, *others], key=lambda one: _fits(one, steps))


def _fits(workflow: Workflow, steps: Sequence[JudgedStep]) -> int:
    """How many of its first steps are the site's."""
    pairs = enumerate(zip(workflow.steps, steps, strict=False))
    return next(
        (at for at, (one, step) in pairs if not step_matches(one, step)), min(len(workflow.steps), len(steps))
    )
