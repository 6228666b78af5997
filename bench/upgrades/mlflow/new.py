"""How a user does each task in MLflow 3."""

from bench.replay.hand import Hand
from bench.upgrades.mlflow.old import confirm, delete_this_model, open_model, search, write_description


def _open_experiments(hand: Hand) -> None:
    hand.goto("/#/experiments") if hand.route == "address" else hand.follow("Experiments")


def _act_on_experiment(hand: Hand, name: str, action: str) -> None:
    _open_experiments(hand)
    search(hand, "Search experiments", name)
    hand.follow(name)
    hand.push("Open header dropdown menu")
    hand.click(hand.find("menuitem", action))


def _open_models(hand: Hand) -> None:
    if hand.route == "address":
        hand.goto("/#/models")
    else:
        hand.push("Model training")
        hand.follow("Model registry")
    confirm(hand, "Try it now")


def create_experiment(hand: Hand, name: str) -> None:
    _open_experiments(hand)
    hand.push("Create")
    confirm(hand, "Create", name)


def rename_experiment(hand: Hand, name: str, new_name: str) -> None:
    _act_on_experiment(hand, name, "Edit experiment")
    confirm(hand, "Save", new_name)


def delete_experiment(hand: Hand, name: str) -> None:
    _act_on_experiment(hand, name, "Delete")
    confirm(hand, "Delete")


def create_model(hand: Hand, name: str) -> None:
    _open_models(hand)
    hand.push("Create Model")
    confirm(hand, "Create", name)


def describe_model(hand: Hand, name: str, text: str) -> None:
    open_model(hand, name, _open_models)
    write_description(hand, text)


def delete_model(hand: Hand, name: str) -> None:
    open_model(hand, name, _open_models)
    delete_this_model(hand)
