-- Every clause of CREATE TABLE; and statements that are passed over.
{# A template's comment. #}
DROP TABLE IF EXISTS shop.old;
CREATE TEMP TABLE scratch (x INT64);
CREATE TABLE _SESSION.scratch (x INT64);
CREATE TABLE shop.copy AS SELECT 'CREATE TABLE text (x INT64)' AS x;
CREATE TABLE FUNCTION shop.recent(days INT64) AS SELECT 1 AS x;
ALTER TABLE archive.other ADD COLUMN x INT64;

BEGIN
create or replace table my-project-1.{{ params.dataset }}.orders (
  id INT PRIMARY KEY NOT ENFORCED NOT NULL OPTIONS (description = """The "id";""" ' and\x20more' r' \d'),
  `unit price` DECIMAL(10, 2) DEFAULT (NUMERIC '1.5' /* euros */ + 1) OPTIONS (rounding_mode = 'round_half_even'),
  name STRING(20) COLLATE 'und:ci', # A comment.
  customer_id INT64 REFERENCES {{ params.dataset }}.customers (id) NOT ENFORCED,
  span RANGE<DATE>,
  items ARRAY<STRUCT<sku STRING NOT NULL OPTIONS (description = NULL), tags ARRAY<STRING NOT NULL>>>,
  placed TIMESTAMP(12),
  constraint BOOLEAN,
  embedding STRUCT<result ARRAY<FLOAT64>>
    GENERATED ALWAYS AS (AI.EMBED(name, endpoint => 'model')) STORED OPTIONS (asynchronous = TRUE),
  CONSTRAINT in_stock FOREIGN KEY (name) REFERENCES `other-project.stock.products` (name) NOT ENFORCED,
)
DEFAULT COLLATE 'und:ci'
PARTITION BY TIMESTAMP_TRUNC(placed, MONTH)
CLUSTER BY id, name
OPTIONS (
  description = 'All orders.',
  labels = [("team", "shop"), STRUCT("tier", "1")],
  partition_expiration_days = 1.5,
  require_partition_filter = true,
  expiration_timestamp = TIMESTAMP "2030-01-01 00:00:00 UTC",
  max_staleness = INTERVAL 90 MINUTE
) AS SELECT * FROM shop.staging;
END;
