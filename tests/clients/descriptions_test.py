"""Others' parsers accept the OpenAPI file and the metrics."""

from http_support import OPENAPI, HttpCase
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families


class Descriptions(HttpCase):
    def test_the_openapi_file_is_valid(self):
        validate(OPENAPI)

    def test_prometheus_reads_the_metrics(self):
        self.client.sql('CREATE TABLE t (n INT); CREATE MATERIALIZED VIEW "a""\\b" AS SELECT count(*) FROM t')
        families = {
            family.name: family for family in text_string_to_metric_families(self.client.get("/metrics").text)
        }
        self.assertEqual(
            [(sample.labels, sample.value) for sample in families["freshet_view_rows"].samples],
            [({"view": 'a"\\b'}, 1)],
        )
        self.assertEqual(
            (families["freshet_http_requests"].type, families["freshet_connections"].type),
            ("counter", "gauge"),
        )
