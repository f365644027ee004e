// Writes one row. Usage: go run . PROJECT DATASET
package main

import (
	"context"
	"log"
	"os"
	"time"

	"cloud.google.com/go/bigquery/storage/managedwriter"
	"cloud.google.com/go/bigquery/storage/managedwriter/adapt"
	"example.com/shop/rows"
	"google.golang.org/protobuf/proto"
)

func write(ctx context.Context, client *managedwriter.Client, project, dataset string) error {
	row := &rows.Payment{
		PaymentId: proto.Int64(1),
		Amount:    proto.String("19.99"),
		PaidAt:    proto.Int64(time.Now().UnixMicro()),
	}
	encoded, err := proto.Marshal(row)
	if err != nil {
		return err
	}
	descriptor, err := adapt.NormalizeDescriptor(row.ProtoReflect().Descriptor())
	if err != nil {
		return err
	}
	stream, err := client.NewManagedStream(ctx,
		managedwriter.WithDestinationTable(managedwriter.TableParentFromParts(project, dataset, "payments")),
		managedwriter.WithType(managedwriter.DefaultStream),
		managedwriter.WithSchemaDescriptor(descriptor))
	if err != nil {
		return err
	}
	defer stream.Close()
	result, err := stream.AppendRows(ctx, [][]byte{encoded})
	if err != nil {
		return err
	}
	_, err = result.GetResult(ctx)
	return err
}

func main() {
	ctx := context.Background()
	client, err := managedwriter.NewClient(ctx, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	if err := write(ctx, client, os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
