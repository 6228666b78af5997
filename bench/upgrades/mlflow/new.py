"""How a user does each task in MLflow 3."""

from bench.replay.hand import Hand
from bench.upgrades.mlflow.old import confirm, delete_this_model, write_description


def _act_on_experiment(hand: Hand, name: str, action: str) -> None:
    hand.follow("Experiments")
    hand.follow(name)
    hand.push("Open header dropdown menu")
    hand.click(hand.find("menuitem", action))


def _open_models(hand: Hand) -> None:
    hand.push("Model training")
    hand.follow("Model registry")
    confirm(hand, "Try it now")


def create_experiment(hand: Hand, name: str) -> None:
    hand.follow("Experiments")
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
    _open_models(hand)
    hand.follow(name)
    write_description(hand, text)


def delete_model(hand: Hand, name: str) -> None:
    _open_models(hand)
    hand.follow(name)
    delete_this_model(hand)
