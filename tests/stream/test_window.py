import asyncio
from types import SimpleNamespace

from faust.types import TP

from awmd.stream.window import Limits, Window

A, B, C = (TP("topic", number) for number in range(3))


def held(window, partition, offset, size=1):
    message = SimpleNamespace(tp=partition, offset=offset, key=None, value=b"x" * size)
    window.hold(message)
    return message


async def done(message):
    pass


async def test_the_commit_waits_for_the_slowest_message_and_ignores_gaps():
    window, slow = Window([A], Limits(100, 100)), asyncio.Event()
    window.start(held(window, A, 3), done, print)
    window.start(held(window, A, 7), lambda _: slow.wait(), print)
    window.start(held(window, A, 20), done, print)
    await asyncio.sleep(0)
    assert (window.safe_offset(A, 22), len(window)) == (7, 1)
    slow.set()
    await window.drain(5)
    assert window.safe_offset(A, 22) == 22


async def test_a_message_that_failed_or_was_dropped_or_given_up_is_never_passed():
    async def fail(message):
        raise RuntimeError("bug")

    window, errors = Window([A, B, C], Limits(100, 100)), []
    window.start(held(window, A, 1), fail, errors.append)
    held(window, B, 1)
    window.start(held(window, C, 1), lambda _: asyncio.Event().wait(), errors.append)
    for partition in (A, B, C):
        window.start(held(window, partition, 2), done, errors.append)
    await window.drain(0.01)
    assert [window.safe_offset(partition, 3) for partition in (A, B, C)] == [1, 1, 1]
    assert [str(error) for error in errors] == ["bug"]


async def test_work_that_something_else_cancels_is_an_error():
    window, errors, theirs = Window([A], Limits(100, 100)), [], asyncio.Future()
    theirs.cancel()
    window.start(held(window, A, 1), lambda _: theirs, errors.append)
    await window.drain(5)
    assert window.safe_offset(A, 2) == 1
    assert "was cancelled" in str(*errors)


async def test_only_work_in_hand_or_a_lack_of_room_is_a_reason_for_the_commit_to_stand():
    window = Window([A, B, C], Limits(3, 100))
    window.start(held(window, A, 5), lambda _: asyncio.Event().wait(), print)
    held(window, B, 5)
    assert [window.holds_back(partition, 5) for partition in (A, B, C)] == [True, False, False]
    assert not window.holds_back(A, 4)
    held(window, B, 6)
    assert window.holds_back(C, 5)
    await window.drain(0)


async def test_a_message_of_an_earlier_assignment_does_not_finish_its_namesake():
    stale = held(Window([A], Limits(100, 100)), A, 1)
    window = Window([A], Limits(100, 100))
    held(window, A, 1)
    window.start(stale, done, print)
    await window.drain(5)
    assert window.safe_offset(A, 2) == 1


def test_fetching_stops_at_the_count_or_the_bytes_and_one_partition_gets_half():
    by_count = Window([A, B, C], Limits(messages=4, bytes=1000))
    held(by_count, A, 0), held(by_count, A, 1)
    assert by_count.with_room() == [B, C]
    held(by_count, B, 0), held(by_count, C, 0)
    assert by_count.with_room() == []

    by_bytes = Window([A, B, C], Limits(messages=100, bytes=1000))
    held(by_bytes, A, 0, size=600)
    assert by_bytes.with_room() == [B, C]
    held(by_bytes, B, 0, size=400)
    assert by_bytes.with_room() == []
