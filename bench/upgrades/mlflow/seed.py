"""Fills a new store. It runs in MLflow's environment, not in awmd's."""

import json
import sys

from mlflow import MlflowClient

if __name__ == "__main__":
    store, rows = sys.argv[1], json.loads(sys.argv[2])
    client = MlflowClient(store, store)
    for name in rows["experiments"]:
        client.create_experiment(name, f"mlflow-artifacts:/{name}")
    for name in rows["models"]:
        client.create_registered_model(name)
