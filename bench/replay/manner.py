"""How one run of a task differs from the next, as an agent's runs do."""

import random
from dataclasses import dataclass
from typing import Literal

Route = Literal["menu", "address", "search"]
Detour = Literal["back", "on"]

ROUTES: tuple[Route, ...] = ("menu", "address", "search")
_DETOURS: tuple[Detour, ...] = ("back", "on")


@dataclass(frozen=True)
class Manner:
    """The defaults are those of the plain script."""

    route: Route = "menu"
    # Whether a form is sent with Enter, and not by its button.
    enter: bool = False
    # A wrong turn at the start, from which the run goes back, or goes on.
    detour: Detour | None = None
    # Whether the first text is mistyped, and then corrected.
    slip: bool = False
    # Picks the order in which a form's fields are filled.
    order: int = 0

    def __str__(self) -> str:
        habits = {"enter": self.enter, "detour": self.detour, "slip": self.slip}
        return ", ".join([self.route, *(name for name, has in habits.items() if has)])


PLAIN = Manner()


def manner_of(kind: str, number: int) -> Manner:
    """Of every three runs of a kind, each takes another route and fills a form in another order.

    One of the three sends with Enter, one takes a detour, and one makes a slip.
    """
    chance, place = random.Random(f"{kind}/{number // 3}"), number % 3
    route = chance.sample(ROUTES, 3)[place]
    enter, detour, slip = (chance.randrange(3) == place for _ in range(3))
    return Manner(route, enter, chance.choice(_DETOURS) if detour else None, slip, number)
