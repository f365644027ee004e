"""Prints the seconds that a peer takes to find the schema of an NDJSON file, on one thread."""

import sys
import timeit

peer, path = sys.argv[1:]


def with_pyarrow():
    import pyarrow.json

    return pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False)).schema


def with_generator():
    from bigquery_schema_generator.generate_schema import SchemaGenerator

    with open(path, encoding="utf-8") as rows:
        return SchemaGenerator().deduce_schema(rows)


work, rounds = (with_pyarrow, 5) if peer == "pyarrow" else (with_generator, 2)
print(min(timeit.repeat(work, number=1, repeat=rounds)))
