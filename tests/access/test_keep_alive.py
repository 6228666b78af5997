import time
from http.client import HTTPConnection

from tests.support.daemon import Daemon


def test_an_idle_connection_outlasts_uvicorns_five_seconds(tmp_path):
    """A load balancer answers 502 when it reuses a connection that has just been closed."""
    with Daemon("serve", "api", store=tmp_path / "store.db") as daemon:
        connection = HTTPConnection("127.0.0.1", daemon.port)
        for pause in (0, 6):
            time.sleep(pause)
            connection.request("GET", "/healthz")
            response = connection.getresponse()
            assert response.read() and response.status == 200
        connection.close()
