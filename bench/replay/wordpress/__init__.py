"""WordPress, on PHP's own web server and a MariaDB that has a socket file and no port."""

import getpass
import shutil
import sqlite3
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Page

from bench.replay.application import TOOLS, Application
from bench.replay.tables import Noise
from bench.replay.wordpress.tasks import KINDS

_HERE = Path(__file__).parent
# The number of the last post that seed.php makes.
_LAST_POST = 17
# Each table, and its primary key.
_TABLES = {
    "wp_commentmeta": "meta_id",
    "wp_comments": "comment_ID",
    "wp_links": "link_id",
    "wp_options": "option_id",
    "wp_postmeta": "meta_id",
    "wp_posts": "ID",
    "wp_term_relationships": "object_id, term_taxonomy_id",
    "wp_term_taxonomy": "term_taxonomy_id",
    "wp_termmeta": "meta_id",
    "wp_terms": "term_id",
    "wp_usermeta": "umeta_id",
    "wp_users": "ID",
}


class WordPress(Application):
    source = TOOLS / "wordpress" / "usr" / "share" / "wordpress"
    home = "/wp-admin/"
    kinds = KINDS
    wrong_turns = ("Pages", "Tools")
    untrue = ("no comment awaits moderation", "the site has more than fifty users")
    near_miss_count = 66
    noise = Noise(
        tables="",
        columns=r"(post|comment)_(date|modified)(_gmt)?|user_(pass|registered|activation_key)|guid",
        rows={
            "wp_options": "option_name LIKE '%transient%'"
            " OR option_name IN ('cron', 'category_children', 'can_compress_scripts')",
            "wp_usermeta": "meta_key = 'session_tokens' OR meta_key LIKE 'wp_user-settings%'"
            " OR meta_key IN ('wp_persisted_preferences', 'wp_dashboard_quick_press_last_post_id')",
            "wp_postmeta": "meta_key IN ('_edit_lock', '_wp_trash_meta_time')",
            # Opening the editor makes an automatic draft, which nobody sees.
            "wp_posts": "post_status = 'auto-draft' OR post_type = 'revision'",
        },
    )

    def start(self) -> None:
        options = [
            "--no-defaults",
            f"--datadir={self.folder}/mariadb",
            f"--user={getpass.getuser()}",
            # These tables are the quickest to put back.
            "--default-storage-engine=MyISAM",
            "--skip-innodb",
        ]
        self._run("mariadb-install-db", *options, "--auth-root-authentication-method=normal")
        socket = self.folder / "mariadb.sock"
        self._serve(socket, "/usr/sbin/mariadbd", *options, "--skip-networking", f"--socket={socket}")
        self._sql("CREATE DATABASE site; CREATE DATABASE kept")

        root = self.folder / "site"
        shutil.copytree(self.source, root, ignore=shutil.ignore_patterns(".htaccess"))
        shutil.copy(_HERE / "wp-config.php", root)
        (root / "wp-content" / "mu-plugins").mkdir()
        shutil.copy(_HERE / "offline.php", root / "wp-content" / "mu-plugins")
        self._run("php", _HERE / "seed.php")
        self._serve_php(root)

    def sign_in(self, page: Page) -> None:
        form = {"log": "admin", "pwd": self.password}
        page.request.post(f"{self.url}/wp-login.php", form=form)

    def keep_state(self) -> None:
        self._sql("".join(f"CREATE TABLE kept.{name} SELECT * FROM site.{name};" for name in _TABLES))

    def restore_state(self) -> None:
        refill = "TRUNCATE site.{0}; INSERT site.{0} SELECT * FROM kept.{0};"
        self._sql("".join(map(refill.format, _TABLES)))

    def _copy(self) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:")
        documents = self._sql("".join(f"SELECT * FROM site.{name};" for name in _TABLES)).split("<?xml")[1:]
        for (name, key), document in zip(_TABLES.items(), documents, strict=True):
            rows = ElementTree.fromstring(f"<?xml{document}")
            columns = [field.attrib["name"] for field in rows[0]] if len(rows) else key.split(", ")
            copy.execute(f"CREATE TABLE {name} ({', '.join(columns)}, PRIMARY KEY ({key}))")
            values = [[field.text or "" for field in row] for row in rows]
            copy.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(columns))})", values)
        # A new post's number depends on how often the editor was opened before, so it is left out.
        for name, column in (("wp_postmeta", "post_id"), ("wp_term_relationships", "object_id")):
            copy.execute(f"UPDATE OR REPLACE {name} SET {column} = 'new' WHERE {column} + 0 > {_LAST_POST}")
        return copy

    def _sql(self, statements: str) -> str:
        connection = ["--no-defaults", f"--socket={self.folder}/mariadb.sock", "--user=root"]
        return self._run("mariadb", *connection, "--default-character-set=utf8mb4", "--xml", "-e", statements)
