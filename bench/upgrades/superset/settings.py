"""For both versions of Superset. It runs in Superset's environment, not in awmd's."""

import os

SECRET_KEY = os.environ["SITE_PASSWORD"]
SQLALCHEMY_DATABASE_URI = f"sqlite:///{os.environ['SITE_FOLDER']}/site.sqlite?check_same_thread=false"
# Its pages would fetch a tracking pixel and fonts from other hosts.
TALISMAN_CONFIG = {
    "content_security_policy": {"default-src": "'self' 'unsafe-inline' 'unsafe-eval' data: blob:"},
    "force_https": False,
    "session_cookie_secure": False,
}
# On loopback it would only cost time.
COMPRESS_REGISTER = False
LOG_LEVEL = "WARNING"
