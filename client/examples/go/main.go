// Creates a collection, fills it, searches it with a filter and handles an error.
//
//	go generate && go run . [HOST:PORT]
package main

//go:generate go build -o bin/ tool
//go:generate sh -c "protoc --plugin=bin/protoc-gen-go --plugin=bin/protoc-gen-go-grpc --go_out=module=sixhop:. --go-grpc_out=module=sixhop:. -I ../../../proto ../../../proto/sixhop/v1/*.proto"

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "sixhop/v1"
)

const name = "books-go"

func main() {
	address := "127.0.0.1:6606"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	if err := run(address); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	collections := pb.NewCollectionServiceClient(conn)
	_, err = collections.Create(ctx, &pb.CreateRequest{Name: name, Dimension: 2, Metric: pb.Metric_METRIC_L2})
	if err != nil {
		return fmt.Errorf("create: %w", err)
	}
	defer collections.Drop(ctx, &pb.DropRequest{Name: name})

	_, err = pb.NewPointServiceClient(conn).Upsert(ctx, &pb.UpsertRequest{
		Collection: name,
		Points: []*pb.Point{
			{Id: "solaris", Vector: vector(0, 0), Payload: `{"year":1961}`},
			{Id: "dune", Vector: vector(3, 4), Payload: `{"year":1965}`},
			{Id: "hyperion", Vector: vector(6, 8), Payload: `{"year":1989}`},
		},
	})
	if err != nil {
		return fmt.Errorf("upsert: %w", err)
	}

	searches := pb.NewSearchServiceClient(conn)
	search := func(query *pb.Vector) (*pb.SearchResponse, error) {
		return searches.Search(ctx, &pb.SearchRequest{
			Collection: name,
			Query:      &pb.SearchRequest_Vector{Vector: query},
			Options:    &pb.SearchOptions{K: new(uint32(2)), Filter: `{"year": {"$gte": 1965}}`},
		})
	}
	reply, err := search(vector(0, 0))
	if err != nil {
		return fmt.Errorf("search: %w", err)
	}
	for _, hit := range reply.Hits {
		fmt.Printf("%s %.1f %s\n", hit.Id, hit.Distance, hit.Payload)
	}

	// This query has one component too many.
	if _, err = search(vector(0, 0, 0)); status.Code(err) != codes.InvalidArgument {
		return err
	}
	fmt.Println("refused:", status.Convert(err).Message())
	return nil
}

func vector(values ...float32) *pb.Vector {
	return &pb.Vector{Values: values}
}
