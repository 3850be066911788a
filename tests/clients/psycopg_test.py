"""psycopg 3. What is expected of PostgreSQL's own types is what PostgreSQL gives."""

import threading
import uuid
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import psycopg
from psycopg import errors
from psycopg.rows import dict_row
from psycopg.types import TypeInfo
from psycopg.types.json import Json, Jsonb

from serving import ServerCase, make_certificate

AWKWARD = 'a "b",\t{c}\\\n\'é😀'
# For each type: its name in PostgreSQL, and some values.
SAMPLES = {
    "BOOLEAN": ("bool", [True, False]),
    "TINYINT": ("int2", [-128]),
    "SMALLINT": ("int2", [-32768]),
    "INT": ("int4", [2**31 - 1, -1]),
    "BIGINT": ("int8", [-2**63]),
    "UInt64": ("numeric", [Decimal(2**64 - 1)]),
    "FLOAT": ("float4", [0.5, -2.0**20]),
    "DOUBLE": ("float8", [0.1, 1e300, 5e-324, float("-inf")]),
    "DECIMAL(38,10)": ("numeric", [Decimal("0"), Decimal("-0.0000000001"), Decimal("10000"),
                                   Decimal("1234567890123456789012345678.0123456789")]),
    "TEXT": ("text", ["", "NULL", "\\N", "\\.", "(", "'quoted'", AWKWARD]),
    "SYMBOL": ("text", ["EUR"]),
    "DATE": ("date", [date(1, 1, 1), date(1999, 12, 31), date(9999, 12, 31)]),
    "TIMESTAMP": ("timestamptz", [datetime(1969, 12, 31, 23, 59, 59, 999990, timezone.utc),
                                  datetime(2026, 1, 2, 3, 0,
                                           tzinfo=timezone(timedelta(hours=5, minutes=30)))]),
    "TIMESTAMP_NS": ("timestamptz", [datetime(2026, 1, 2, 3, 4, 50, tzinfo=timezone.utc)]),
    "INTERVAL": ("interval",
                 [timedelta(0), timedelta(days=-3, microseconds=1), timedelta(days=400, hours=5)]),
    "UUID": ("uuid", [uuid.UUID("01234567-89ab-cdef-0123-456789abcdef")]),
    "BLOB": ("bytea", [b"", b" ", bytes(range(256))]),
}


class PsycopgCase(ServerCase):
    def connect(self, server=None, **options):
        options = {"user": "admin", "password": self.admin_password, "autocommit": True} | options
        connection = psycopg.connect(host="127.0.0.1", port=(server or self.server).pg_port, dbname="any",
                                     **options)
        self.addCleanup(connection.close)
        return connection

    def setUp(self):
        self.db = self.connect()

    def rows(self, sql, *values):
        return self.db.execute(sql, values or None).fetchall()


class Values(PsycopgCase):
    def each_sample(self):
        """Makes the table `sample` for each type and its arrays. Gives PostgreSQL's name, and rows."""
        for name, (theirs, values) in SAMPLES.items():
            for suffix, rows in ("", values), ("[]", [values + [None], []]):
                self.db.execute(f"DROP TABLE IF EXISTS sample; CREATE TABLE sample (v {name}{suffix})")
                yield theirs + suffix, [(value,) for value in rows + [None]]

    def test_every_type_goes_both_ways_in_both_formats(self):
        for name, rows in self.each_sample():
            for placeholder, binary in ("%t", True), ("%b", False):
                with self.subTest(name, placeholder=placeholder), self.db.cursor(binary=binary) as cursor:
                    cursor.execute("DELETE FROM sample")
                    cursor.executemany(f"INSERT INTO sample VALUES ({placeholder})", rows)
                    self.assertEqual(cursor.execute("SELECT v FROM sample").fetchall(), rows)
                    self.assertEqual(cursor.description[0].type_code, self.db.adapters.types.get_oid(name))

    def test_every_type_is_copied_both_ways_in_both_formats(self):
        for name, rows in self.each_sample():
            for written, read in ("text", "binary"), ("binary", "text"):
                with self.subTest(name, written=written), self.db.cursor() as cursor:
                    cursor.execute("DELETE FROM sample")
                    with cursor.copy(f"COPY sample FROM STDIN (FORMAT {written})") as copy:
                        copy.set_types([name])
                        for row in rows:
                            copy.write_row(row)
                    self.assertEqual(cursor.rowcount, len(rows))
                    with cursor.copy(f"COPY sample TO STDOUT (FORMAT {read})") as copy:
                        copy.set_types([name])
                        self.assertEqual(list(copy.rows()), rows)

    def test_both_catalogs_name_the_type_that_is_sent(self):
        names = [*SAMPLES, "JSON", "DYNAMIC", "STRUCT(a INT)", "MAP(TEXT, INT)", "INT[]"]
        columns = [f"c{i} {name}, a{i} {name}[]" for i, name in enumerate(names)]
        self.db.execute(f"CREATE TABLE typed ({', '.join(columns)})")
        sent = [column.type_code for column in self.db.execute("SELECT * FROM typed").description]
        listed = self.rows("SELECT t.oid, a.atttypid, c.data_type IN ('ARRAY', format_type(t.oid, NULL)) "
                           "FROM information_schema.columns c JOIN pg_type t ON t.typname = c.udt_name "
                           "JOIN pg_attribute a ON a.attname = c.column_name "
                           "WHERE c.table_name = 'typed' AND a.attrelid = 'typed'::regclass "
                           "ORDER BY a.attnum")
        self.assertEqual(listed, [(oid, oid, True) for oid in sent])

    def test_what_postgresql_has_no_type_for_is_json(self):
        for binary in False, True:
            row = self.db.execute("SELECT %s, %s, {a: 1}, MAP('k' := 2), %s::DOUBLE[][]",
                                  [Json({"a": [1]}), Jsonb("x"), [[1.5], [2.0]]], binary=binary).fetchone()
            self.assertEqual(row, ({"a": [1]}, "x", {"a": 1}, {"k": 2}, [[1.5], [2.0]]))

    def test_parameters_stand_wherever_values_do(self):
        self.db.execute("CREATE TABLE ticks (ts TIMESTAMP, sym SYMBOL, price DECIMAL(6,2)) TIMESTAMP(ts)")
        self.db.execute("INSERT INTO ticks VALUES ('2026-01-01 10:20', 'a', 1.5), ('2026-01-02', 'b', 2)")
        self.assertEqual(
            self.rows("SELECT time_bucket(%s, ts), sum(price * %s) FROM ticks WHERE sym = ANY(%s) "
                      "AND ts > %s AND price = ANY(%s) GROUP BY 1 LIMIT %s",
                      timedelta(hours=1), Decimal("0.1"), ["a", "b'"],
                      "2026-01-01", [Decimal("1.50")], 5),
            [(datetime(2026, 1, 1, 10, tzinfo=timezone.utc), Decimal("0.150"))])
        price = self.db.execute("SELECT price FROM ticks").description[0]
        self.assertEqual((price.precision, price.scale), (6, 2))

    def test_a_batch_comes_as_an_array_for_each_column(self):
        self.db.execute("CREATE TABLE readings (ts TIMESTAMPTZ, device TEXT, value DOUBLE PRECISION)")
        start = datetime(2026, 1, 1, tzinfo=timezone.utc)
        rows = [(start + timedelta(seconds=i), f"d{i % 7}", i / 4) for i in range(5000)]
        self.db.execute("INSERT INTO readings "
                        "SELECT * FROM unnest(%s::timestamptz[], %s::text[], %s::float8[])",
                        [list(column) for column in zip(*rows)])
        self.assertEqual(self.rows("SELECT * FROM readings ORDER BY ts"), rows)

    def test_types_can_be_looked_up_even_in_a_transaction(self):
        with self.db.transaction():
            info = TypeInfo.fetch(self.db, "integer")
            self.assertEqual((info.name, info.oid, info.array_oid, info.regtype),
                             ("int4", 23, 1007, "integer"))
            self.assertIsNone(TypeInfo.fetch(self.db, "hstore"))


class Sessions(PsycopgCase):
    def test_errors_have_their_classes(self):
        self.db.execute("CREATE TABLE \"function\" (id INT PRIMARY KEY, n INT NOT NULL)")
        self.db.execute("INSERT INTO function VALUES (1, 1), (2, 2)")
        for sql, error in [
            ("SELEC 1", errors.SyntaxError),
            ("SELECT * FROM \"column\"", errors.UndefinedTable),
            ("SELECT * FROM other.t", errors.InvalidSchemaName),
            ("SELECT \"table does not exist\" FROM function", errors.UndefinedColumn),
            ("SELECT nothing(1)", errors.UndefinedFunction),
            ("SELECT lower(1, 2)", errors.UndefinedFunction),
            ("SELECT n, count(*) FROM function", errors.GroupingError),
            ("SELECT n FROM function a, function b", errors.AmbiguousColumn),
            ("SELECT (SELECT n FROM function)", errors.CardinalityViolation),
            ("CREATE TABLE function (n INT)", errors.DuplicateTable),
            ("ALTER TABLE function ADD COLUMN n INT", errors.DuplicateColumn),
            ("INSERT INTO function VALUES (1, 1)", errors.UniqueViolation),
            ("INSERT INTO function VALUES (3, NULL)", errors.NotNullViolation),
            ("SELECT 'x'::INT", errors.InvalidTextRepresentation),
            ("SELECT 'x'::TIMESTAMP", errors.InvalidDatetimeFormat),
            ("SELECT 2147483647 + n FROM function", errors.NumericValueOutOfRange),
            ("SAVEPOINT s", errors.NoActiveSqlTransaction),
            ("LISTEN x", errors.FeatureNotSupported),
            ("COPY function TO 'stolen.csv'", errors.FeatureNotSupported),
            ("BEGIN READ ONLY; DELETE FROM function", errors.ReadOnlySqlTransaction),
        ]:
            with self.subTest(sql), self.assertRaises(error):
                self.db.execute(sql)

    def test_an_error_has_its_place_and_hint_and_a_notice_arrives(self):
        with self.assertRaises(errors.UndefinedFunction) as caught:
            self.db.execute("SELECT 1, lowr('A')")
        diag = caught.exception.diag
        self.assertEqual((diag.statement_position, diag.message_hint), ("11", "did you mean 'lower'?"))
        notices = []
        self.db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        self.db.execute("DROP TABLE IF EXISTS first")
        self.db.execute("SET client_min_messages = warning; DROP TABLE IF EXISTS second")
        self.assertEqual(notices, ["table does not exist: 'first'"])

    def test_transactions_nest_and_see_new_commits(self):
        self.db.execute("CREATE TABLE ledger (n INT PRIMARY KEY)")
        other = self.connect(autocommit=False)
        self.assertEqual(other.execute("SELECT count(*) FROM ledger").fetchone(), (0,))
        with self.db.transaction():
            self.db.execute("INSERT INTO ledger VALUES (1)")
            with self.assertRaises(errors.UniqueViolation), self.db.transaction():
                self.db.execute("INSERT INTO ledger VALUES (2)")
                self.db.execute("INSERT INTO ledger VALUES (1)")
            self.assertEqual(other.execute("SELECT count(*) FROM ledger").fetchone(), (0,))
        self.assertEqual(other.execute("SELECT n FROM ledger").fetchall(), [(1,)])

        other.rollback()
        other.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
        other.execute("SELECT n FROM ledger")
        self.db.execute("INSERT INTO ledger VALUES (3)")
        with self.assertRaises(errors.SerializationFailure):
            other.execute("INSERT INTO ledger VALUES (4)")

    def test_prepared_statements_come_and_go(self):
        self.db.prepare_threshold, self.db.prepared_max = 0, 2
        for number in [*range(5)] * 2:
            self.assertEqual(self.rows(f"SELECT %s + {number}", 1), [(1 + number,)])

    def test_a_pipeline_that_fails_is_undone(self):
        self.db.execute("CREATE TABLE piped (n INT PRIMARY KEY)")
        with self.assertRaises(errors.UniqueViolation):
            self.db.cursor().executemany("INSERT INTO piped VALUES (%s)", [(n % 500,) for n in range(501)])
        self.assertEqual(self.rows("SELECT count(*) FROM piped"), [(0,)])

    def test_a_named_cursor_reads_a_piece_at_a_time(self):
        with self.db.transaction(), self.db.cursor("Pieces") as cursor:
            cursor.execute("SELECT i FROM generate_series(1, %s) AS g(i)", [10**12])
            cursor.scroll(10)
            self.assertEqual(cursor.fetchmany(2), [(11,), (12,)])
        with self.db.cursor("held", withhold=True, binary=True) as cursor:
            self.assertEqual(len(list(cursor.execute("SELECT * FROM generate_series(1, 250)"))), 250)

    def test_a_statement_can_be_cancelled_or_timed_out(self):
        done = threading.Event()

        def cancel():
            while not done.wait(0.05):
                self.db.cancel_safe()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        try:
            with self.assertRaisesRegex(errors.QueryCanceled, "user request"):
                self.db.execute("SELECT sum(i) FROM generate_series(1, 1000000000000) AS g(i)")
        finally:
            done.set()
            canceller.join()
        self.db.execute("SET statement_timeout = 50")
        with self.assertRaisesRegex(errors.QueryCanceled, "statement timeout"):
            self.db.execute("SELECT pg_sleep(3600)")
        with self.assertRaisesRegex(errors.QueryCanceled, "statement timeout"):
            self.db.execute("SELECT repeat('x', 100) FROM generate_series(1, 1000000000000)")

    def test_changes_stream(self):
        self.db.execute("CREATE TABLE sales (n INT); INSERT INTO sales VALUES (1)")
        self.db.execute("CREATE MATERIALIZED VIEW sold AS SELECT sum(n) FROM sales")
        stream = self.connect().cursor().stream("SUBSCRIBE TO sold")
        self.assertEqual(next(stream)[1:], (1, 1))
        self.db.execute("INSERT INTO sales VALUES (2)")
        self.assertEqual([next(stream)[1:], next(stream)[1:]], [(-1, 1), (1, 3)])
        stream.close()
        with self.db.cursor("changes", withhold=True) as cursor:
            cursor.execute("SELECT n FROM sales WHERE n > %s EMIT CHANGES", [1])
            self.assertEqual([row[1:] for row in cursor.fetchmany(100)], [(1, 2)])

    def test_a_deployment_script_manages_a_continuous_aggregate(self):
        self.db.execute("""
            CREATE TABLE power (at TIMESTAMPTZ NOT NULL, watts DOUBLE PRECISION);
            SELECT create_hypertable('power', 'at');
            CREATE MATERIALIZED VIEW daily WITH (timescaledb.continuous) AS
              SELECT time_bucket('1 day', at) AS day, max(watts) FROM power GROUP BY day WITH NO DATA""")
        script = self.connect(autocommit=False, row_factory=dict_row)
        for _ in range(7):  # past the count at which psycopg prepares
            found = script.execute("SELECT materialized_only "
                                   "FROM timescaledb_information.continuous_aggregates "
                                   "WHERE view_name = %s;", ["daily"]).fetchone()
            self.assertIs(found["materialized_only"], False)
            script.execute("SELECT add_continuous_aggregate_policy(%s, start_offset => INTERVAL '1 week', "
                           "end_offset => NULL, schedule_interval => %s::interval, if_not_exists => true)",
                           ["daily", "2 hours"])
            script.execute("SELECT add_retention_policy(%s, drop_after => %s::interval, "
                           "if_not_exists => true)", ["daily", "1 year"])
            script.commit()
        self.assertEqual(self.rows("SELECT proc_name FROM timescaledb_information.jobs ORDER BY job_id"),
                         [("policy_refresh_continuous_aggregate",), ("policy_retention",)])
        refresh = "CALL refresh_continuous_aggregate(%s, NULL, NULL)"
        with self.assertRaises(errors.ActiveSqlTransaction):
            script.execute(refresh, ["daily"])
        self.assertEqual(self.db.execute(refresh, ["daily"]).statusmessage, "CALL")


class Security(PsycopgCase):
    admin_password = "s3cret"

    def test_a_user_has_only_what_was_granted(self):
        self.db.execute("CREATE TABLE staff (name TEXT, pay INT); INSERT INTO staff VALUES ('ann', 1)")
        self.db.execute("CREATE USER ann WITH PASSWORD 'ﬁançé'; GRANT SELECT, INSERT ON staff(name) TO ann")
        with self.assertRaisesRegex(psycopg.OperationalError, "password authentication failed"):
            self.connect(user="ann")
        ann = self.connect(user="ann", password="ﬁançé")
        with ann.cursor().copy("COPY staff (name) FROM STDIN") as copy:
            copy.write_row(["bob"])
        self.assertEqual(ann.execute("SELECT name FROM staff").fetchall(), [("ann",), ("bob",)])
        for sql in ("SELECT pay FROM staff", "COPY staff FROM STDIN", "COPY staff TO STDOUT",
                    "DROP TABLE staff",
                    "SUBSCRIBE TO staff", "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM staff"):
            with self.subTest(sql), self.assertRaises(errors.InsufficientPrivilege):
                ann.execute(sql)
        for sql in b"SELECT * FROM staff", b"INSERT INTO staff (name) VALUES ('') RETURNING *":
            ann.pgconn.prepare(b"", sql)
            described = ann.pgconn.describe_prepared(b"")
            self.assertEqual(described.error_field(psycopg.pq.DiagnosticField.SQLSTATE), b"42501")

    def test_tls_with_channel_binding(self):
        certificate, key = make_certificate(self.new_folder())
        server = self.start_server("--tls-cert", certificate, "--tls-key", key,
                                   admin_password=self.admin_password)
        secure = self.connect(server, sslmode="verify-full", sslrootcert=certificate,
                              channel_binding="require")
        self.assertEqual(len(secure.execute("SELECT repeat('x', 1000000)").fetchone()[0]), 1000000)
        with self.assertRaisesRegex(psycopg.OperationalError, "does not support SSL"):
            self.connect(sslmode="require")
