"""Migrates the database, fills it if it is new, and serves the site on the port given."""

import json
import os
import sys

from flask_migrate import upgrade
from superset import appbuilder, db, security_manager
from superset.app import create_app
from werkzeug.serving import run_simple


def fill() -> None:
    # Models can be imported only once there is an application.
    from superset.connectors.sqla.models import SqlaTable
    from superset.models.core import Database
    from superset.models.dashboard import Dashboard
    from superset.models.slice import Slice

    role, password = security_manager.find_role("Admin"), os.environ["SITE_PASSWORD"]
    admin = security_manager.add_user("admin", "Ada", "Marsh", "admin@example.com", role, password)
    own = {"owners": [admin], "created_by": admin, "changed_by": admin}
    table = SqlaTable(
        table_name="orders", database=Database(database_name="shop", sqlalchemy_uri="sqlite://")
    )
    db.session.add(table)
    db.session.flush()
    rows, source = (
        json.loads(os.environ["SITE_ROWS"]),
        {"datasource_type": "table", "datasource_id": table.id},
    )
    for name in rows["charts"]:
        db.session.add(Slice(slice_name=name, viz_type="table", params="{}", **source, **own))
        db.session.flush()  # Or the rows of their owners are numbered in another order each time.
    db.session.add_all(Dashboard(dashboard_title=name, published=False, **own) for name in rows["dashboards"])
    db.session.commit()


if __name__ == "__main__":
    app = create_app()
    with app.app_context():
        upgrade()
        appbuilder.add_permissions(update_perms=True)
        security_manager.sync_role_definitions()
        if not security_manager.find_user("admin"):
            fill()
        db.session.commit()
    run_simple("127.0.0.1", int(sys.argv[1]), app, threaded=True)
