// Command example solves a batch on a gridpath server. Usage: example [HOST:PORT]
package main

//go:generate buf generate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "example/gen/gridpath/v1"
)

var batch = &pb.Batch{Jobs: []*pb.Job{
	{
		Id:      "booster",
		Grid:    &pb.Grid{Cols: 3, Cells: []int32{1, 1, 1, 2, 1, 1, 1, 1, 1}},
		Problem: &pb.Job_Booster{Booster: &pb.Booster{}},
	},
	{
		Id:      "descent",
		Grid:    &pb.Grid{Cols: 3, Cells: []int32{1, 2, 3, 4, 5, 6, 4, 9, 0}},
		Problem: &pb.Job_Descent{Descent: &pb.Descent{}},
	},
	{
		Id:      "harvest",
		Grid:    &pb.Grid{Cols: 3, Cells: []int32{3, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1}},
		Problem: &pb.Job_Harvest{Harvest: &pb.Harvest{}},
	},
	{
		Id:      "reals",
		Grid:    &pb.Grid{Cols: 2, RealCells: []float64{0.5, 2}},
		Problem: &pb.Job_Harvest{Harvest: &pb.Harvest{}},
	},
	{
		Id:      "bad",
		Grid:    &pb.Grid{Cols: 2, Cells: []int32{1, -1}},
		Problem: &pb.Job_Harvest{Harvest: &pb.Harvest{}},
	},
}}

func describe(result *pb.JobResult) string {
	// The getters of an outcome that is not set return zeros, so ask which one is.
	switch outcome := result.GetOutcome().(type) {
	case *pb.JobResult_Booster:
		return fmt.Sprintf("%d jumps", outcome.Booster.GetJumps())
	case *pb.JobResult_Descent:
		descent := outcome.Descent
		return fmt.Sprintf("max %g, min %g", descent.GetMax().GetTotal(), descent.GetMin().GetTotal())
	case *pb.JobResult_Harvest:
		return fmt.Sprintf("total %g", outcome.Harvest.GetTotal())
	case *pb.JobResult_NoPath:
		return "no path: " + outcome.NoPath.GetReason()
	case *pb.JobResult_Error:
		return fmt.Sprintf("%s: %s", outcome.Error.GetCode(), outcome.Error.GetMessage())
	default:
		return "an outcome that this client does not know"
	}
}

func solve(address string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	results, err := pb.NewSolverClient(conn).SolveBatch(ctx, batch)
	if err != nil {
		return err
	}
	for {
		result, err := results.Recv()
		if errors.Is(err, io.EOF) {
			return nil // The call ended with OK, so no result is missing.
		}
		if err != nil {
			return err
		}
		fmt.Printf("%s: %s\n", result.GetId(), describe(result))
	}
}

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	if err := solve(address); err != nil {
		log.Fatal(err)
	}
}
