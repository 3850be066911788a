"""The examples of docs/postgres.md, which quotes them. libpq takes the server's port from PGPORT."""

import io
import os
import subprocess
from contextlib import redirect_stdout
from unittest import mock

import psycopg

from serving import PATIENCE_SECONDS, ServerCase

PSQL = r"""
psql -h localhost -U admin -c 'CREATE TABLE trades (symbol TEXT, price DOUBLE)'
psql -h localhost -U admin -c '\dt'
"""


class Manual(ServerCase):
    def test_psql_and_psycopg(self):
        with mock.patch.dict(os.environ, PGPORT=str(self.server.pg_port), PSQLRC=os.devnull):
            listed = subprocess.check_output(["bash", "-ec", PSQL], text=True, timeout=PATIENCE_SECONDS)
            self.assertRegex(listed, r"public \| trades \| table \| admin")

            with redirect_stdout(io.StringIO()) as printed:
                with psycopg.connect("host=localhost user=admin", autocommit=True) as db:
                    db.execute("INSERT INTO trades VALUES (%s, %s)", ["AMD", 101.5])
                    changes = db.cursor().stream("SELECT max(price) FROM trades EMIT CHANGES LIMIT 1")
                    for commit, weight, high in changes:
                        print(weight, high)
            self.assertEqual(printed.getvalue(), "1 101.5\n")
