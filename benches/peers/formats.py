"""Prints the seconds that pyarrow takes to turn a CSV or Parquet file into a payload, on one thread."""

import sys
import timeit

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

pa.set_cpu_count(1)
pa.set_io_thread_count(1)


def save(arrow_path, path, copies):
    """Saves the rows as Parquet, with a row group for each copy so that no dictionary holds them all."""
    table = pa.ipc.open_stream(arrow_path).read_all().combine_chunks()
    with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
        for _ in range(int(copies)):
            writer.write_table(table)


def from_csv(arrow_path, path):
    """To Arrow IPC. Nested columns stay unchecked text, which flatters it."""
    schema = pa.ipc.open_stream(arrow_path).schema
    types = {field.name: pa.string() if pa.types.is_nested(field.type) else field.type for field in schema}
    with open(path, "rb") as file:
        has_line_breaks = b'end.\n' in file.read(1 << 20)

    def work():
        batches = pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=has_line_breaks),
            pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True),
        )
        with pa.ipc.new_stream("/dev/null", batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)

    return work


def wire_type(kind):
    """The type in which the Write API takes a column's values."""
    if pa.types.is_timestamp(kind):
        return pa.int64() if kind.tz else pa.string()
    if pa.types.is_date(kind):
        return pa.int32()
    return pa.string() if pa.types.is_decimal(kind) or pa.types.is_time(kind) else kind


def from_parquet(descriptor_path, path):
    """To protobuf rows, through ptars."""
    import ptars
    from google.protobuf import descriptor_pb2, descriptor_pool

    proto_file = descriptor_pb2.FileDescriptorProto(name="row.proto")
    with open(descriptor_path, "rb") as file:
        proto_file.message_type.add().ParseFromString(file.read())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(proto_file)
    message = pool.FindMessageTypeByName("Row")
    handler = ptars.HandlerPool([message.file]).get_for_message(message)

    def work():
        file = pyarrow.parquet.ParquetFile(path)
        schema = pa.schema(field.with_type(wire_type(field.type)) for field in file.schema_arrow)
        for batch in file.iter_batches(use_threads=False):
            handler.record_batch_to_array(batch.cast(schema))

    return work


job, *arguments = sys.argv[1:]
if job == "save":
    print(timeit.timeit(lambda: save(*arguments), number=1))
else:
    work = (from_csv if job == "csv" else from_parquet)(*arguments)
    print(min(timeit.repeat(work, number=1, repeat=3)))
