import html
import itertools
import pickle
from datetime import timedelta

import numpy as np
import pygridpath as gp
import pytest
import srt
import webvtt
from matplotlib import pyplot
from praatio import textgrid

VOCABULARY = ["<pad>", "a", "b", "c"]


def recording(labels):
    return np.where(np.eye(4, dtype=bool)[["_abc".index(label) for label in labels]], 0, -10.0)


def align(labels, text, **options):
    return gp.align(recording(labels), text, VOCABULARY, frame_seconds=0.5, **options)


def times(items):
    return [(item.text, item.start, item.end) for item in items]


def test_words_keep_their_text_and_what_was_never_spoken_has_no_time():
    timed = align("cc_ab_c_cc_b", "Bab ba\n“Ab, c 1999 B!”")
    assert times(timed.phrases) == [("Bab ba", None, None), ("“Ab, c 1999 B!”", 1.5, 6)]
    assert times(timed.words[2:5:2]) == [("“Ab,", 1.5, 2.5), ("1999", 4, 5)]
    assert [round(word.confidence, 2) for word in timed.words] == [0, 0, 1, 1, 0, 1]
    assert pickle.loads(pickle.dumps(timed)) == timed
    assert [label.get_text() for label in timed.plot().get_yticklabels()][:2] == ["Bab", "ba"]
    pyplot.close("all")


def test_others_read_back_each_format_with_the_text_as_it_was(tmp_path):
    texts = ['a "b" & 1 < 2', "c; {é} ''"]
    timed = align("a_b_c_c__ccc_b", "\n".join(texts), skip_penalty=np.inf)
    spans = [(phrase.start, phrase.end) for phrase in timed.phrases]

    cues = list(srt.parse(timed.srt()))
    assert [cue.content for cue in cues] == texts
    assert [(cue.start, cue.end) for cue in cues] == [
        (timedelta(seconds=start), timedelta(seconds=end)) for start, end in spans
    ]
    captions = webvtt.from_string(timed.vtt())
    assert [html.unescape(caption.text) for caption in captions] == texts

    (tmp_path / "x.TextGrid").write_text(timed.textgrid(), encoding="utf-8")
    tiers = textgrid.openTextgrid(str(tmp_path / "x.TextGrid"), includeEmptyIntervals=False)
    for name, items in ("phrases", timed.phrases), ("words", timed.words):
        assert [(label, a, b) for a, b, label in tiers.getTier(name).entries] == times(items)
    assert timed.ctm("my talk").splitlines()[0] == "my_talk 1 0.000 0.500 a 1.000"


def test_tokenize_replaces_the_spelling_and_the_blank_may_count_from_the_end():
    pieces = {"▁he": 0, "llo": 1, "|": 2}
    transcript = gp.Transcript("hello", pieces, tokenize=lambda word: [0, 1], blank=-1)
    assert transcript.problem == gp.Alignment([[[0, 1]]], blank=-1)
    solution = transcript.problem.solve(recording("c_ac"))
    assert [(token.start, token.end) for token in solution.tokens] == [(1, 2), (2, 3)]
    assert pickle.loads(pickle.dumps(transcript)).problem == transcript.problem


@pytest.mark.parametrize("is_remote", [False, True])
def test_one_bad_transcript_in_a_generator_costs_only_itself(is_remote, serve):
    def tokenize(word):
        return {"ab": [1, 2], "blank": [0], "far": [9], "minus": [-1]}[word]

    texts = ["ab", None, "\ud800", "unknown", "ab blank", "far", "minus", "ab"]
    problems = (gp.Transcript(text, VOCABULARY, tokenize=tokenize).problem for text in texts)
    jobs = (gp.Job(problem, recording("_ab")) for problem in problems)
    solve_batch = gp.Client(serve().url).solve_batch if is_remote else gp.solve_batch
    first, *bad, last = sorted(solve_batch(jobs), key=lambda result: result.index)
    assert first.solution == last.solution and first.solution.words[0].start == 1
    causes = ["str", "Unicode", "KeyError", "words[1].tokens[0]", "is 9", "is -1"]
    for result, cause in zip(bad, causes, strict=True):
        assert cause in result.error.message


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: align("aa", "aa", skip_penalty=np.inf), "no alignment: .*3 "),
        (lambda: align("a", "a", gap_penalty=-1), "gap_penalty"),
        (lambda: gp.align([[0.5, 0.5]], "a", VOCABULARY[:2], frame_seconds=1), "logarithm"),
        (lambda: gp.align([[0, np.nan]], "a", VOCABULARY[:2], frame_seconds=1), "frame 0"),
        (lambda: gp.align([[0, -1]], "a", VOCABULARY[:2], frame_seconds=0), "frame_seconds"),
        (lambda: gp.Transcript("a", ["a"]), "blank must be given"),
        (lambda: gp.Transcript("a", {0: "a"}), "maps tokens to columns"),
        (lambda: gp.Transcript("a", VOCABULARY).timestamps(None, frame_seconds=1), "no_path"),
        (lambda: gp.viterbi([[0, -1]], [[0.5, 0.5], [0.1, 0.9]]), "logarithm"),
        (lambda: gp.viterbi([[0, -1]], -np.eye(2), [0.5, 0.5]), "logarithm"),
        (lambda: gp.viterbi([[0.5, 0.5]], -np.eye(2), [-1, -2]), "logarithm"),
        (lambda: gp.align(recording("_a__b_").T, "a", VOCABULARY, frame_seconds=1), "transpose"),
        (lambda: gp.viterbi([[0, -1, -1]], -np.eye(2)), "frames x 2 states"),
        (lambda: gp.viterbi([[0, -1]] * 2, np.full((2, 2), -np.inf)), "no sequence"),
        (lambda: gp.Warp("min", steps="diagonal"), "steps must be"),
    ],
)
def test_what_cannot_work_says_why(call, reason):
    with pytest.raises(ValueError, match=reason):
        call()


def test_viterbi_finds_the_likeliest_of_all_sequences():
    rng = np.random.default_rng(8)
    for _ in range(20):
        scores, steps, initial = (rng.normal(size=shape) for shape in [(5, 3), (3, 3), 3])
        steps[rng.integers(3), rng.integers(3)] = -np.inf
        paths = np.array(list(itertools.product(range(3), repeat=5)))
        totals = scores[range(5), paths].sum(1) + steps[paths[:, :-1], paths[:, 1:]].sum(1)
        best = paths[np.argmax(totals + initial[paths[:, 0]])]
        assert np.array_equal(gp.viterbi(scores, steps, initial), best)
        assert gp.Trellis.from_matrix(steps).solve(scores).total == pytest.approx(totals.max())


def test_a_warp_takes_each_option():
    valley = [[1, 9, 9], [9, 2, 9], [9, 1, 1]]
    steps = [None, "no_diagonal", "double_diagonal"]
    assert [gp.Warp("min", steps=kind).solve(valley).total for kind in steps] == [4, 14, 7]
    assert gp.Warp("max", band=1).solve([[0, 0, 9], [0, 0, 0], [0, 0, 0]]).total == 0
    found = gp.Warp("min", subsequence=True).solve([[9, 1, 9, 9], [9, 9, 1, 9]])
    assert (found.total, found.rows.tolist(), found.cols.tolist()) == (2, [0, 1], [1, 2])
    assert gp.Warp("min", steps="no_diagonal").solve([[1, 0], [0, 1]], wall=0) is None
