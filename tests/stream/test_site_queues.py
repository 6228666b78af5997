import asyncio
from types import SimpleNamespace

from awmd.core.model.errors import Invalid
from awmd.stream.site_queues import MAX_BATCH, SiteQueues


async def batches_for(names, bad=()):
    batches = []

    async def learn(runs):
        if any(run.id in bad for run in runs):
            raise Invalid("bad run")
        batches.append([run.id for run in runs])

    queues = SiteQueues(learn)
    runs = [SimpleNamespace(id=name, namespace="default", site=name[0]) for name in names]
    return batches, await asyncio.gather(*map(queues.learn, runs), return_exceptions=True)


async def test_a_busy_site_delays_the_others_by_one_batch_and_keeps_its_order():
    busy = [f"a{number}" for number in range(3 * MAX_BATCH)]
    batches, _ = await batches_for([*busy, "b1", "c1", "b2"])
    assert batches[:2] == [busy[:MAX_BATCH], ["b1", "b2", "c1"]]
    assert batches[2] + batches[3] == busy[MAX_BATCH:]


async def test_quiet_sites_share_a_batch():
    names = [f"{chr(0x100 + number)}1" for number in range(MAX_BATCH + 1)]
    batches, _ = await batches_for(names)
    assert batches == [names[:MAX_BATCH], names[MAX_BATCH:]]


async def test_only_the_offending_run_of_a_batch_is_invalid():
    batches, outcomes = await batches_for(["a1", "a2", "a3", "b1"], bad={"a2"})
    assert batches == [["a1"], ["a3"], ["b1"]]
    assert [type(outcome) for outcome in outcomes] == [type(None), Invalid, type(None), type(None)]
