"""MLflow's goals, values and checks."""

from bench.upgrades.application import kind, listed
from bench.upgrades.mlflow import old

EXPERIMENTS = listed(
    """churn-baseline, demand-weekly, fraud-rules, price-elasticity, search-ranking, spam-filter, route-times,
    defect-photos, call-topics, stock-levels, ad-clicks, wind-power"""
)
MODELS = listed(
    """basket-scorer, credit-limit, delay-guesser, email-router, face-blur, grade-helper, heat-map,
    invoice-reader, job-matcher, keyword-tagger, lead-ranker, menu-planner"""
)
_NEW_NAMES = listed(
    """rain-nowcast, seat-upgrade, tyre-wear, voice-notes, water-leaks, yield-maps, bike-demand, crop-disease,
    dock-queues, exam-drift, fuel-burn, gift-ideas"""
)
_DESCRIPTIONS = listed(
    """Trained on last year's orders, Kept for the audit, Replaces the rule engine, Needs a GPU to serve,
    Owned by the risk team, Retrained every Monday, Only for European traffic, Uses the cleaned labels,
    Small enough for phones, Waiting for legal review, Tuned for recall, Reads scanned pages too"""
)

KINDS = (
    kind(
        old.create_experiment,
        ('Create an experiment named "{name}"', "Start a new experiment called {name}"),
        "SELECT count(*) = 1 FROM experiments WHERE name = :name",
        name=_NEW_NAMES,
    ),
    kind(
        old.rename_experiment,
        (
            'Rename the experiment "{name}" to "{new_name}"',
            "Change the name of experiment {name} to {new_name}",
        ),
        "SELECT sum(name = :new_name) = 1 AND sum(name = :name) = 0 FROM experiments",
        name=EXPERIMENTS,
        new_name=_NEW_NAMES[::-1],
    ),
    kind(
        old.delete_experiment,
        ('Delete the experiment "{name}"', "Get rid of experiment {name}"),
        "SELECT lifecycle_stage = 'deleted' FROM experiments WHERE name = :name",
        name=EXPERIMENTS[::-1],
    ),
    kind(
        old.create_model,
        ('Register a model named "{name}"', "Add {name} to the model registry"),
        "SELECT count(*) = 1 FROM registered_models WHERE name = :name",
        name=_NEW_NAMES[4:] + _NEW_NAMES[:4],
    ),
    kind(
        old.describe_model,
        ('Set the description of the model "{name}" to "{text}"', "Describe model {name} as follows: {text}"),
        "SELECT description = :text FROM registered_models WHERE name = :name",
        name=MODELS,
        text=_DESCRIPTIONS,
    ),
    kind(
        old.delete_model,
        ('Delete the registered model "{name}"', "Take {name} out of the model registry"),
        "SELECT count(*) = 0 FROM registered_models WHERE name = :name",
        name=MODELS[::-1],
    ),
)
