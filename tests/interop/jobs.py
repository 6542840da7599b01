"""Seeded jobs, as proto3 JSON."""

import base64
import random
from typing import Any

Message = dict[str, Any]


def slow_job(seed: int, side: int = 256, robots: int = 32) -> Message:
    """A harvest whose robots all compete for one bright ridge, which is its hard case."""
    rng = random.Random(seed)
    cells = bytearray(byte % 16 for byte in rng.randbytes(side * side))
    col = side // 2
    for row in range(side):
        col = min(max(col + rng.randint(-1, 1), 0), side - 1)
        cells[row * side + col] = 255
    packed = base64.b64encode(cells).decode()
    return {
        "grid": {"rows": side, "cols": side, "packed": packed, "packedType": "CELL_TYPE_UINT8"},
        "harvest": {"startCols": [robot * side // robots for robot in range(robots)]},
        "withPath": True,
    }


# All three problems and one bad job.
BATCH: Message = {
    "jobs": [
        {"id": "booster", "grid": {"text": "[[1,1,1],[2,1,1],[1,1,1]]"}, "booster": {}},
        {"id": "descent", "grid": {"text": "[[1,2,3],[4,5,6],[4,9,0]]"}, "descent": {}},
        {"id": "harvest", "grid": {"text": "[[3,1,1],[2,5,1],[1,5,5],[2,1,1]]"}, "harvest": {}},
        {"id": "bad", "grid": {"text": "[[1,-1]]"}, "harvest": {}},
    ]
}
