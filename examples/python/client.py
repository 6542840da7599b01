"""Solves NumPy arrays on a gridpath server. Usage: client.py [HOST:PORT]"""

import sys
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np
from gridpath.v1 import gridpath_pb2 as pb
from gridpath.v1.gridpath_pb2_grpc import SolverStub
from numpy.typing import NDArray

# The proto has no cell types for these.
STAND_INS = {"bool": "uint8", "float16": "float32", "uint64": "int64"}


def grid(array: NDArray[Any]) -> pb.Grid:
    """Packs a 2-D array: its bytes as they are, row after row, little-endian."""
    rows, cols = array.shape
    if array.dtype.name == "uint64" and array.max(initial=0) > np.iinfo(np.int64).max:
        raise ValueError("the array has a cell that is too large for int64")
    dtype = np.dtype(STAND_INS.get(array.dtype.name, array.dtype.name))
    return pb.Grid(
        rows=rows,
        cols=cols,
        packed=array.astype(dtype.newbyteorder("<"), copy=False).tobytes(),
        packed_type=pb.CellType.Value(f"CELL_TYPE_{dtype.name.upper()}"),
    )


def batches() -> Iterator[pb.Batch]:
    """Yields any number of batches. gRPC takes them as the server has room."""
    boosts = np.array([[1, 1, 1], [2, 1, 1], [1, 1, 1]], dtype=np.uint8)
    heights = np.array([[1, 2, 3], [4, 5, 6], [4, 9, 0]], dtype=np.float32)
    cherries = np.array([[3, 1, 1], [2, 5, 1], [1, 5, 5], [2, 1, 1]])
    yield pb.Batch(
        jobs=[
            pb.Job(id="booster", grid=grid(boosts), booster=pb.Booster()),
            pb.Job(id="descent", grid=grid(heights), descent=pb.Descent()),
            pb.Job(id="harvest", grid=grid(cherries), harvest=pb.Harvest()),
            pb.Job(id="reals", grid=grid(np.array([[0.5, 2]])), harvest=pb.Harvest()),
            pb.Job(id="bad", grid=grid(np.array([[1, -1]])), harvest=pb.Harvest()),
        ]
    )


def describe(result: pb.JobResult) -> str:
    # An outcome that is not set reads as zeros, so ask which one is.
    match result.WhichOneof("outcome"):
        case "booster":
            return f"{result.booster.jumps} jumps"
        case "descent":
            return f"max {result.descent.max.total:.17g}, min {result.descent.min.total:.17g}"
        case "harvest":
            return f"total {result.harvest.total:.17g}"
        case "no_path":
            return f"no path: {result.no_path.reason}"
        case "error":
            return f"{pb.ErrorCode.Name(result.error.code)}: {result.error.message}"
        case _:
            return "an outcome that this client does not know"


def main() -> None:
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051"
    with grpc.insecure_channel(address) as channel:
        # This raises unless the call ends with OK, which means that no result is missing.
        for reply in SolverStub(channel).SolveStream(batches(), timeout=60):
            for result in reply.results:
                print(f"{result.id}: {describe(result)}", flush=True)


if __name__ == "__main__":
    main()
