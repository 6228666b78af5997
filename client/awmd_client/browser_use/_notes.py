"""Records steps with no requests, from the accessibility tree, where Playwright cannot join the browser."""

from typing import Any

from awmd_client._axtree import Tree
from awmd_client._run import Run
from awmd_client.browser_use._intents import Intent


class Notes:
    def __init__(self, session: Any, run: Run) -> None:
        self._session, self._run = session, run

    async def before(self, intent: Intent, step: dict[str, Any]) -> None:
        tree, node = await self._tree(), intent.node
        if not node:
            step["page"] = tree.text()
            return
        if found := tree.find("backendDOMNodeId", node.backend_node_id):
            step.update(tree.target(found), page=tree.text())
        else:  # In a frame. A page without its target would look as if the site had changed.
            step.update({key: getattr(node.ax_node, key, None) or "" for key in ("role", "name")})
        if not step["name"] and step["role"] in ("", "generic", "none"):
            step.update(role="generic", name=node.get_all_children_text(max_depth=2).strip()[:80])

    async def after(self, step: dict[str, Any]) -> None:
        pass

    def record(self, step: dict[str, Any]) -> None:
        self._run.step(**step)

    async def last_sight(self, answer: str | None) -> dict[str, Any]:
        return {"url": await self._session.get_current_page_url(), "page": (await self._tree()).text()}

    async def _tree(self) -> Tree:
        session = await self._session.get_or_create_cdp_session()
        answer = await session.cdp_client.send.Accessibility.getFullAXTree(session_id=session.session_id)
        return Tree(answer["nodes"])
