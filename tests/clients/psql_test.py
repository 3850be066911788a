"""psql: its commands that read the catalog, \\copy, and the text of values, as PostgreSQL writes it."""

import os
import subprocess

from serving import PATIENCE_SECONDS, ServerCase

SCHEMA = """
CREATE TABLE trades (id INT PRIMARY KEY, ts TIMESTAMP NOT NULL, sym SYMBOL DEFAULT 'x', price DECIMAL(9,2)[]);
CREATE TABLE secrets (word TEXT UNIQUE);
CREATE VIEW recent AS SELECT id FROM trades;
CREATE MATERIALIZED VIEW counts AS SELECT count(*) AS n FROM secrets;
CREATE USER ann WITH PASSWORD 'pw'; CREATE USER bob; CREATE GROUP staff; ADD USER ann TO staff;
GRANT SELECT ON trades(sym) TO staff;
"""


class Psql(ServerCase):
    admin_password = "pw"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.psql(SCHEMA)

    @classmethod
    def psql(cls, script, *options, user="admin"):
        """The lines that it prints. It must report no error."""
        done = subprocess.run(
            ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", *(options or ["-At"]),
             f"host=127.0.0.1 port={cls.server.pg_port} user={user} password=pw dbname=qdb"],
            input=script, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"})
        if done.returncode != 0 or "ERROR" in done.stderr:
            raise AssertionError(done.stderr)
        return done.stdout.splitlines()

    def test_lists(self):
        for command, lines in [
            (r"\dt", ["public|secrets|table|admin", "public|trades|table|admin"]),
            (r"\dt public.tr*", ["public|trades|table|admin"]),
            (r"\dv", ["public|recent|view|admin"]),
            (r"\dm", ["public|counts|materialized view|admin"]),
            (r"\di trades*", ["public|trades_pkey|index|admin|trades"]),
            (r"\dn", ["public|admin"]),
            (r"\df", []),
        ]:
            with self.subTest(command):
                self.assertEqual(self.psql(command), lines)
        for command, names in [(r"\l+", ["freshet"]), (r"\du", ["admin", "ann", "bob", "staff"]),
                               (r"\dx", ["timescaledb", "timescaledb_toolkit"])]:
            with self.subTest(command):
                self.assertEqual([line.split("|")[0] for line in self.psql(command)], names)

    def test_descriptions(self):
        self.assertEqual(self.psql(r"\d trades", "-A")[2:8], [
            "id|integer||not null|",
            "ts|timestamp with time zone||not null|",
            "sym|text|||'x'",
            "price|numeric(9,2)[]|||",
            "Indexes:",
            '    "trades_pkey" PRIMARY KEY, hash (id)',
        ])
        self.assertEqual(self.psql(r"\d+ recent", "-A")[-1], "SELECT id FROM trades")
        self.assertIn("SELECT count(*) AS n FROM secrets", self.psql(r"\d+ counts", "-A"))
        self.assertEqual(self.psql(r"\d trades_pkey")[0].split("|")[:2], ["id", "integer"])
        self.assertEqual(self.psql(r"SELECT id, sym FROM trades \gdesc"), ["id|integer", "sym|text"])

    def test_a_user_sees_only_what_they_may(self):
        self.assertEqual(self.psql(r"\d", user="ann"), ["public|trades|table|admin"])
        self.assertEqual(self.psql(r"\d trades", "-A", user="ann")[2:], ["sym|text|||'x'"])
        self.assertEqual([line.split("|")[0] for line in self.psql(r"\du", user="ann")],
                         ["admin", "ann", "staff"])
        oid, = self.psql("SELECT 'counts'::regclass::oid")
        self.assertEqual(self.psql(f"SELECT to_regclass('secrets'), pg_get_viewdef({oid}), {oid}::regclass",
                                   user="ann"), [f"||{oid}"])

    def test_values(self):
        for value, text in [
            ("true", "t"),
            ("100::DOUBLE PRECISION", "100"),
            ("1e15::DOUBLE PRECISION", "1e+15"),
            ("0.00001::DOUBLE PRECISION", "1e-05"),
            ("1234567::REAL", "1.234567e+06"),
            ("0.0001::REAL", "0.0001"),
            ("'NaN'::REAL", "NaN"),
            ("'2026-01-02 03:04:50+01'::TIMESTAMPTZ", "2026-01-02 02:04:50+00"),
            ("'2026-01-02 00:00:00.120'::TIMESTAMPTZ", "2026-01-02 00:00:00.12+00"),
            ("'\\x01ff'::BYTEA", "\\x01ff"),
            ("ARRAY['a', 'b c', NULL, 'null', '', 'q\"\\']", '{a,"b c",NULL,"null","","q\\"\\\\"}'),
            ("ARRAY[true, false]", "{t,f}"),
        ]:
            with self.subTest(value):
                self.assertEqual(self.psql("SELECT " + value), [text])

    def test_copy(self):
        folder = self.new_folder()
        (folder / "in.csv").write_bytes(b'\xef\xbb\xbfnote,n\r\n"two\nlines, ""quoted""",1\r\n"",2\r\n,\r\n')
        self.assertEqual(self.psql(f"""
            CREATE TABLE notes (n INT, note TEXT, kept INT DEFAULT 7);
            \\copy notes (note, n) FROM '{folder}/in.csv' WITH (FORMAT csv, HEADER match)
            COPY notes (n, note) FROM STDIN DELIMITER '|' NULL 'nil';\n4|\\x41\\tb\\|\nnil|nil\n\\.
            \\copy notes TO STDOUT
            \\copy (SELECT note, n FROM notes LIMIT 3) TO STDOUT CSV HEADER QUOTE '''' FORCE QUOTE n
            DROP TABLE notes;"""), [
            '1\ttwo\\nlines, "quoted"\t7', "2\t\t7", "\\N\t\\N\t7", "4\tA\\tb|\t7", "\\N\t\\N\t7",
            "note,n", "'two", "lines, \"quoted\"','1'", "'','2'", ",",
        ])

    def test_fetching_in_pieces(self):
        self.assertEqual(self.psql("\\set FETCH_COUNT 2\nSELECT * FROM generate_series(1, 5)"), list("12345"))
