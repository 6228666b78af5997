import os

import pytest
from aiokafka.errors import MessageSizeTooLargeError

from awmd.core.model.errors import TooLarge, Transient
from awmd.core.model.runs import MAX_RUN_BYTES
from awmd.stream.broker import free_ports
from awmd.stream.intake import Intake
from tests.support.kafka import options_for, produce, read_topic


async def test_the_largest_run_gets_through_even_if_it_does_not_compress(kafka_options):
    largest = os.urandom(MAX_RUN_BYTES)
    async with Intake(kafka_options) as intake:
        await intake.send([largest])
        with pytest.raises(TooLarge, match="the limit is 16,777,216"):
            await intake.send([b"{}", largest + b" "])
    assert [record.value for record in await read_topic(kafka_options, "runs")] == [largest]
    with pytest.raises(MessageSizeTooLargeError):
        await produce(kafka_options, "runs", [largest + largest[: 2**21]], max_request_size=2**26)


async def test_it_starts_with_kafka_down_and_says_so():
    async with Intake(options_for(f"127.0.0.1:{free_ports(0)[0]}")) as intake:
        with pytest.raises(Transient, match="nothing listens there"):
            await intake.send([b"{}"])
