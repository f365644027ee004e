"""Writes one row. Usage: write.py PROJECT DATASET"""

import sys
import time

from google.cloud.bigquery_storage_v1 import BigQueryWriteClient, types
from google.protobuf.descriptor_pb2 import DescriptorProto

from payments_pb2 import Payment


def write(client, project, dataset):
    row = Payment(payment_id=1, amount="19.99", paid_at=time.time_ns() // 1000)
    descriptor = DescriptorProto()
    Payment.DESCRIPTOR.CopyToProto(descriptor)

    stream = f"projects/{project}/datasets/{dataset}/tables/payments/streams/_default"
    data = types.AppendRowsRequest.ProtoData(
        writer_schema=types.ProtoSchema(proto_descriptor=descriptor),
        rows=types.ProtoRows(serialized_rows=[row.SerializeToString()]),
    )
    request = types.AppendRowsRequest(write_stream=stream, proto_rows=data)
    routing = [("x-goog-request-params", f"write_stream={stream}")]
    response = next(client.append_rows(iter([request]), metadata=routing))
    if response.error.code:
        raise RuntimeError(response.error.message, list(response.row_errors))


if __name__ == "__main__":
    write(BigQueryWriteClient(), *sys.argv[1:])
