"""Whose runs these are, where nobody has said."""

import logging
import os
import tempfile
import uuid
from contextlib import suppress

from awmd_client._client import state_folder

log = logging.getLogger("awmd_client")

USER_VARIABLE = "AWMD_USER"


def installation_id() -> str | None:
    """Random, and kept. None where it cannot be, or one person would count as a new one at each start."""
    file = state_folder() / "awmd-proxy" / "user"
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
                draft.write(f"proxy-{uuid.uuid4().hex}\n")
                draft.flush()
                # Of two proxies that start together, both get the first one's.
                os.link(draft.name, file)
        return file.read_text("utf-8").strip() or None
    except (OSError, ValueError) as error:
        log.warning("runs go without a user, so give --user: %s", error)
        return None
