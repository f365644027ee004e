import com.example.shop.Payment;
import com.google.cloud.bigquery.storage.v1.ProtoRows;
import com.google.cloud.bigquery.storage.v1.ProtoSchema;
import com.google.cloud.bigquery.storage.v1.ProtoSchemaConverter;
import com.google.cloud.bigquery.storage.v1.StreamWriter;

/** Writes one row. Usage: Write PROJECT DATASET */
public class Write {
  public static void main(String[] args) throws Exception {
    Payment row = Payment.newBuilder()
        .setPaymentId(1)
        .setAmount("19.99")
        .setPaidAt(System.currentTimeMillis() * 1000)
        .build();
    ProtoSchema schema = ProtoSchemaConverter.convert(Payment.getDescriptor());

    String stream = "projects/" + args[0] + "/datasets/" + args[1] + "/tables/payments/streams/_default";
    try (StreamWriter writer = StreamWriter.newBuilder(stream).setWriterSchema(schema).build()) {
      writer.append(ProtoRows.newBuilder().addSerializedRows(row.toByteString()).build()).get();
    }
  }
}
