"""A wrapper that gives a BrowserGym environment memory, and reports each episode.

env = WithMemory(gym.make("browsergym/miniwob.login-user"), Client(), site="miniwob", user="u-81")
observation, info = env.reset()  # observation["memory"] is text for the prompt
"""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
from browsergym.core.action.parsers import NamedArgument, highlevel_action_parser

from awmd_client._axtree import Tree
from awmd_client._client import Client
from awmd_client._run import Run

__all__ = ["WithMemory"]

log = logging.getLogger("awmd_client")

# BrowserGym's verb: ours. Other verbs keep their names.
_VERBS = {
    "select_option": "select",
    "clear": "fill",
    "go_back": "back",
    "noop": "wait",
    "keyboard_press": "press",
    "keyboard_type": "fill",
    "keyboard_insert_text": "fill",
}
_ON_A_CONTROL = {"click", "dblclick", "hover", "focus", "check", "uncheck", "clear", "upload_file"}
_ON_A_CONTROL_WITH_A_VALUE = {"fill", "select_option", "press"}
_AT_THE_FOCUS = {"keyboard_press", "keyboard_type", "keyboard_insert_text"}
_ANSWERS = {"send_msg_to_user", "report_infeasible"}
_PARAMETERS = ("bid", "value", "options", "key_comb", "key", "text", "reason", "url")


class WithMemory(gymnasium.Wrapper):  # type: ignore[misc]
    """`reset` begins a run and fetches its memory. The run is reported when the episode ends.

    A reward of `success_reward` or more is the run's checked success. Give None for a task with no
    real reward, such as `openended`. `site` defaults to the host of the first page. `user` is the person
    whom the agent serves, and may be set anew before a `reset`.
    """

    def __init__(
        self,
        env: Any,
        client: Client,
        *,
        site: str | None = None,
        user: str | None = None,
        success_reward: float | None = 1.0,
    ) -> None:
        super().__init__(env)
        self.user = user
        self._client, self._site, self._success_reward = client, site, success_reward
        self._episode: _Episode | None = None
        if isinstance(env.observation_space, gymnasium.spaces.Dict):
            text = {"memory": env.observation_space["goal"]}
            self.observation_space = gymnasium.spaces.Dict({**env.observation_space.spaces, **text})

    @property
    def run(self) -> Run | None:
        """The current run, for its structured `memory`, and for `used` and `hide`."""
        return self._episode.run if self._episode else None

    def reset(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        self._finish()
        observation, info = self.env.reset(**options)
        run = self._client.start(_goal(observation), site=self._site, url=observation["url"], user=self.user)
        self._episode = _Episode(run, observation)
        return {**observation, "memory": run.memory.text}, info

    def step(self, action: str, thought: str | None = None) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
        except BaseException as crash:
            self._finish(f"{type(crash).__name__}: {crash}", checked=False)
            raise
        if self._episode:
            self._episode.record(action, thought, observation, float(reward))
            observation = {**observation, "memory": self._episode.run.memory.text}
        if terminated or truncated:
            self._finish(None if terminated else "ran out of steps")
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._finish()
        super().close()

    def _finish(self, error: str | None = None, checked: bool = True) -> None:
        """BrowserGym checks after every step, so an episode that is left with no reward has failed."""
        if not self._episode:
            return
        reward, needed = self._episode.reward, self._success_reward
        self._episode.finish(
            reward >= needed if checked and reward is not None and needed is not None else None, error
        )


class _Episode:
    def __init__(self, run: Run, observation: Mapping[str, Any]) -> None:
        self.run = run
        self.reward: float | None = None
        self._seen = observation
        self._answer: str | None = None
        self._claim: bool | None = None
        self._finished = False

    def record(self, action: str, thought: str | None, after: Mapping[str, Any], reward: float) -> None:
        self.reward = (self.reward or 0.0) + reward
        try:
            self._record(action, thought, after.get("last_action_error") or None)
        except Exception as error:  # It must not reach the agent, and its text may quote the action.
            log.warning("awmd could not record a BrowserGym action: %s", type(error).__name__)
        self._seen = after

    def finish(self, success: bool | None, error: str | None) -> None:
        if self._finished:
            return
        self._finished = True
        page = _tree(self._seen).text() or None
        ending = {"answer": self._answer, "url": self._seen["url"], "page": page, "error": error}
        self.run.finish(success=success, claimed_success=self._claim, **ending)

    def _record(self, action: str, thought: str | None, error: str | None) -> None:
        tree, calls = _tree(self._seen), list(_calls(action))
        first: dict[str, Any] = {"page": tree.text() or None, "thought": thought}
        for number, (name, arguments) in enumerate(calls or [("unparsed", [])], start=1):
            if name in _ANSWERS:
                self._answer = str(arguments[0]) if arguments else None
                self._claim = False if name == "report_infeasible" else None
                continue
            bid, value = self._bid_and_value(name, arguments)
            node = tree.find("browsergym_id", bid) if bid else None
            verb = _VERBS.get(name, name)
            # BrowserGym does not say which of several actions failed.
            failure = error if number >= len(calls) else None
            # What is typed at an unknown place may be a password.
            secret = verb == "fill" and bool(value) and (not node or bid in _password_bids(self._seen))
            target: dict[str, Any] = tree.target(node) if node else {}
            self.run.step(
                verb, **target, **first, value=value, url=self._seen["url"], error=failure, secret=secret
            )
            first = {}

    def _bid_and_value(self, name: str, arguments: list[Any]) -> tuple[str | None, str | None]:
        texts = [", ".join(map(str, given)) if isinstance(given, list) else str(given) for given in arguments]
        first, second, *_ = *texts, None, None
        if name in _ON_A_CONTROL:
            return first, "" if name == "clear" else None
        if name in _ON_A_CONTROL_WITH_A_VALUE:
            return first, second
        if name in _AT_THE_FOCUS:
            return self._seen.get("focused_element_bid"), first
        return None, first if name == "goto" else None


def _goal(observation: Mapping[str, Any]) -> str:
    parts = [part["text"] for part in observation.get("goal_object") or () if part.get("type") == "text"]
    asked = [line["message"] for line in observation.get("chat_messages") or () if line["role"] == "user"]
    return "\n".join(parts or asked)


def _tree(observation: Mapping[str, Any]) -> Tree:
    return Tree((observation.get("axtree_object") or {}).get("nodes", ()))


def _password_bids(observation: Mapping[str, Any]) -> Iterator[str | None]:
    """The accessibility tree does not say which fields are for passwords, and the DOM snapshot does."""
    snapshot = observation.get("dom_object") or {}
    for document in snapshot.get("documents", ()):
        for indexes in document["nodes"]["attributes"]:
            texts = [snapshot["strings"][index] if index >= 0 else "" for index in indexes]
            attributes = dict(zip(texts[::2], texts[1::2], strict=True))
            if attributes.get("type", "").lower() == "password":
                yield attributes.get("bid")


def _calls(action: str) -> Iterator[tuple[str, list[Any]]]:
    """The calls that BrowserGym finds in the text, with their arguments in order."""
    for found in highlevel_action_parser.search_string(action).as_list():
        for name, arguments in found:
            named = {given.name: given.value for given in arguments if isinstance(given, NamedArgument)}
            unnamed = [given for given in arguments if not isinstance(given, NamedArgument)]
            yield name, [*unnamed, *(named[parameter] for parameter in _PARAMETERS if parameter in named)]
