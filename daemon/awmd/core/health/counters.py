"""The base of the ledger entries that change with every run."""

from pydantic import BaseModel


class Counters(BaseModel):
    # Pydantic's own assignment costs ten times as much, to note which fields were set, which nothing reads.
    __setattr__ = object.__setattr__
