"""The settings of the one model client."""

from pydantic import Field, SecretStr

from awmd.core.model.model_name import ModelName


class ModelOptions(ModelName):
    model_base_url: str | None = Field(None, description="The model's server, in place of `OPENAI_BASE_URL`.")
    model_api_key: SecretStr | None = Field(None, description="Its key, in place of `OPENAI_API_KEY`.")
    model_concurrency: int = Field(32, ge=1, le=1000, description="Calls that one process has in flight.")
    model_timeout: float = Field(120, gt=0, description="Seconds that one call may take in all.")
    model_output_tokens: int = Field(
        4000, ge=16, description="The longest answer, with a reasoning model's hidden tokens."
    )
    model_temperature: float | None = Field(
        None, ge=0, le=2, description="Sent only if set, because reasoning models refuse it."
    )
    model_calls_per_minute: int | None = Field(None, ge=1, description="One process's limit on calls.")
    model_tokens_per_minute: int | None = Field(None, ge=1, description="One process's limit on tokens.")
    model_daily_calls: int | None = Field(None, ge=0, description="Calls in a UTC day, for all replicas.")
    model_daily_tokens: int | None = Field(None, ge=0, description="Tokens in a UTC day, for all replicas.")
    embedding_model: str | None = Field(
        None, description="Also rank workflows by embeddings, from the same server. Needs `AWMD_MODEL`."
    )
    embedding_timeout: float = Field(
        0.3, gt=0, description="Seconds that a request for memory waits for embeddings."
    )
