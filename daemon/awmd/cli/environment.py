"""Reads settings from `AWMD_*` variables. This part is all that a command needs to reach a daemon."""

from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import DEFAULT_NAMESPACE, Name
from awmd.core.model.validation import problem_of


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AWMD_", env_ignore_empty=True)

    url: str | None = Field(None, description="The daemon that commands talk to. Unset, they use the store.")
    token: SecretStr | None = Field(None, description="The token that commands send to it.")
    namespace: Name = Field(DEFAULT_NAMESPACE, description="The namespace of commands.")
    dir: Path = Field(
        default_factory=lambda: user_data_path("awmd"),
        description="Where `awmd up` keeps Kafka's data and SQLite. Unset, in the user's data folder.",
    )

    @classmethod
    def read(cls, **flags: Any) -> Self:
        """Flags that were given win over the environment."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            name = str(fault["loc"][0]) if fault["loc"] else None
            source = f"--{name}" if flags.get(name or "") is not None else f"AWMD_{(name or '').upper()}"
            message = problem_of(fault)
            raise Invalid(f"{source}: {message}" if name else message) from None
        except SettingsError as error:
            name = str(error).split('"')[1]
            raise Invalid(f'AWMD_{name.upper()}: should be a JSON list, such as ["a", "b"]') from None
