"""Saved login states, as Playwright's `storage_state` writes them."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from awmd.core.model.errors import Invalid


@dataclass(frozen=True)
class Login:
    state: Any = None
    # The names of its cookies that have run out.
    lapsed: tuple[str, ...] = ()


def login_file(folder: Path, namespace: str, site: str) -> Path:
    """NAMESPACE/SITE.json, or else NAMESPACE.SITE.json, as a mounted secret has no folders."""
    namespace, site = (quote(name.replace(":", "_"), safe="") for name in (namespace, site))
    nested = folder.expanduser() / namespace / f"{site}.json"
    flat = folder.expanduser() / f"{namespace}.{site}.json"
    return flat if flat.exists() and "." not in namespace and not nested.exists() else nested


def read_login(path: Path) -> Login:
    """With no file, the prober is a visitor. The file is never written."""
    try:
        state = json.loads(path.read_bytes())
        lapsed = [
            cookie["name"] for cookie in state["cookies"] if 0 <= cookie.get("expires", -1) < time.time()
        ]
    except FileNotFoundError:
        return Login()
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise not_a_login(path) from None
    return Login(state, tuple(lapsed))


def not_a_login(path: Path) -> Invalid:
    return Invalid(f"{path} is not a login state: save one with `playwright open --save-storage`")
