"""Where a drag ends. A step names that place by its title, such as the heading of a board's column."""

from importlib.resources import files
from typing import Any

from awmd_client._shared.names import mentions
from awmd_client.playwright._calls import done


def _script(function: str) -> str:
    source = (files("awmd_client.playwright") / "drops.js").read_text("utf-8")
    return f"(element, title) => {{\n{source}\nreturn {function}(element, title);\n}}"


async def title_of(place: Any, goal: str) -> str | None:
    """The nearest that the goal mentions, since a drop on a card is one on its column. Else its own."""
    titles: list[str] = await done(place.evaluate(_script("titlesAround")))
    return next((title for title in titles if mentions(goal, title)), titles[0] if titles else None)


async def ids_of(dragged: Any, title: str) -> tuple[str, ...]:
    """Those of the place with this title, by which a write may name it."""
    return tuple(await done(dragged.evaluate(_script("idsOfPlace"), title)))


async def drag(page: Any, dragged: Any, title: str, within: dict[str, float]) -> None:
    place = (await done(dragged.evaluate_handle(_script("surfaceCalled"), title))).as_element()
    await done(dragged.hover(**within))
    await done(page.mouse.down())
    try:
        # The first move only begins the drag. What is dragged may then cover the place.
        for _ in range(3):
            await done(place.hover(force=True, **within))
    finally:
        await done(page.mouse.up())
        await done(place.dispose())
