"""Rounds of the prober, and what came of them."""

from prometheus_client import REGISTRY

from awmd.pipeline.probe import ProbeOptions, Prober


def counts():
    samples = [sample for family in REGISTRY.collect() for sample in family.samples]
    return {sample.labels["result"]: sample.value for sample in samples if sample.name == "awmd_probes_total"}


async def probe(app, **options):
    """One round, with everything due. Gives its results."""
    before = counts()
    await Prober(
        app.parts.editor, ProbeOptions(**{"probe_interval": 1e-6, "probe_timeout": 60} | options)
    ).probe_due()
    return {result for result, count in counts().items() if count > before.get(result, 0)}


def findings(app):
    return app.get("/v1/events", kind="drift")["events"]


def writes(site):
    return [one for one in site.requests if not one.startswith("GET")]
