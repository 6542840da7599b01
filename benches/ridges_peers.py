"""Makes the spectrogram of three fading tones, and times the tools that find its ridges.

The one argument is a `Task` as JSON. The answer is one JSON object: the `costs`, frame after
frame, the `true_bins` of each tone, and, if the task asks for the peers, a `Found` for each.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import thinhpf
from numpy.typing import NDArray
from scipy.signal import spectrogram
from ssqueezepy import extract_ridges

Array = NDArray[Any]
SAMPLE_RATE, WINDOW, HOP = 16_000, 512, 160
CENTRES_HZ = (2000, 2500, 3050)
COST_PER_NAT = 100
"""thinhpf takes whole capacities, so a cost is a rounded multiple of the log of the power."""
NEVER = 10**8
RUNS = 3


class Task(NamedTuple):
    noise: float
    """Its standard deviation. The tones' amplitudes swing from 0.3 to 1.7."""
    frames: int
    min_gap: int
    max_step: int
    step_penalty: int
    with_peers: bool


class Found(NamedTuple):
    seconds: float
    ridges: list[list[int]]
    """Each ridge's bin in each frame."""


def record(task: Task) -> tuple[Array, Array]:
    """The magnitudes, as bins x frames, and the bin of each tone in the middle of each frame."""
    seconds = np.arange(task.frames * HOP + WINDOW) / SAMPLE_RATE
    middles = WINDOW // 2 + HOP * np.arange(task.frames)
    sound = np.random.default_rng(0).normal(scale=task.noise, size=seconds.size)
    true_bins = []
    for tone, centre in enumerate(CENTRES_HZ):
        pitch = centre + 400 * np.sin(2 * seconds + 0.6 * tone)
        # The swells are a third of a turn apart, so the tones take turns to be the loudest.
        swell = 1 + 0.7 * np.sin(1.7 * seconds + 2.1 * tone)
        sound += swell * np.sin(2 * np.pi / SAMPLE_RATE * np.cumsum(pitch))
        true_bins.append(pitch[middles] * WINDOW / SAMPLE_RATE)
    _, _, magnitudes = spectrogram(
        sound, window=np.hanning(WINDOW), noverlap=WINDOW - HOP, detrend=False, mode="magnitude"
    )
    return magnitudes[:, : task.frames], np.array(true_bins)


def to_costs(magnitudes: Array) -> Array:
    """What ssqueezepy minimises, in whole numbers and as frames x bins."""
    share_of_peak = (magnitudes / magnitudes.max(axis=0)) ** 2
    costs: Array = np.rint(-COST_PER_NAT * np.log(share_of_peak.T + 1e-7)).astype(np.int32)
    return costs


def implications(task: Task, nodes: Array) -> Iterator[tuple[Array, Array, int]]:
    """The tails, heads and capacity of each family of arcs between `nodes`."""
    yield nodes[..., 1:], nodes[..., :-1], NEVER
    yield nodes[:-1], nodes[1:], NEVER
    # The second differences of d * d, and then the limit.
    capacities = [task.step_penalty] + [2 * task.step_penalty] * (task.max_step - 1) + [NEVER]
    earlier, later = nodes[:, :-1], nodes[:, 1:]
    for tails, heads in ((earlier, later), (later, earlier)):
        for lag, capacity in enumerate(capacities):
            yield tails[..., lag:], heads[..., : nodes.shape[-1] - lag], capacity


def cut_with_thinhpf(task: Task, costs: Array) -> Found:
    """Ishikawa's graph, built in full. Only the cut is timed."""
    leftmost = task.min_gap * np.arange(len(CENTRES_HZ))
    slack = costs.shape[1] - 1 - leftmost[-1]
    # Node [ridge, frame, n] is on the source's side if the ridge is over n bins from its leftmost.
    savings = np.array([-np.diff(costs[:, first : first + slack + 1]) for first in leftmost])
    nodes = np.arange(savings.size).reshape(savings.shape)
    source, sink = nodes.size, nodes.size + 1
    gains, losses = savings > 0, savings < 0
    families: list[tuple[Array | int, Array | int, Array | int]] = [
        *implications(task, nodes),
        (source, nodes[gains], savings[gains]),
        (nodes[losses], sink, -savings[losses]),
    ]
    arcs = [np.broadcast_arrays(*family) for family in families]
    tails, heads, capacities = (np.concatenate(part, axis=None) for part in zip(*arcs))

    network = thinhpf.hpf(sink + 1, tails.size, capacity_type="int32")
    network.add_node(sink + 1)
    network.set_source(source)
    network.set_sink(sink)
    network.add_edges(tails.astype(np.uint32), heads.astype(np.uint32), capacities.astype(np.int32))
    began = time.perf_counter()
    network.mincut()
    seconds = time.perf_counter() - began
    on_sink_side = np.fromiter(map(network.what_label, range(nodes.size)), bool)
    shifts = slack - on_sink_side.reshape(nodes.shape).sum(axis=-1)
    return Found(seconds, (leftmost[:, None] + shifts).tolist())


def track_with_ssqueezepy(task: Task, magnitudes: Array) -> Found:
    """One ridge after another, with the same penalty. It has no limit on a step."""
    began = time.perf_counter()
    ridges = extract_ridges(
        magnitudes,
        scales=np.arange(len(magnitudes)),
        penalty=task.step_penalty / COST_PER_NAT,
        n_ridges=len(CENTRES_HZ),
        bw=task.min_gap,
        transform="stft",
        parallel=False,
    )
    return Found(time.perf_counter() - began, ridges.T.tolist())


def main() -> None:
    task = Task(**json.loads(sys.argv[1]))
    magnitudes, true_bins = record(task)
    costs = to_costs(magnitudes)
    answer = {"costs": costs.ravel().tolist(), "true_bins": true_bins.tolist()}
    if task.with_peers:
        answer["thinhpf"] = min(cut_with_thinhpf(task, costs) for _ in range(RUNS))._asdict()
        # Its first run compiles.
        runs = (track_with_ssqueezepy(task, magnitudes) for _ in range(1 + RUNS))
        answer["ssqueezepy"] = min(runs)._asdict()
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
