"""From a text to its words with times, and on to subtitles."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _core, _options
from ._arrays import GridLike, to_array, to_grid
from ._errors import JobError
from ._plot import draw_words
from ._problems import Alignment, Unusable
from ._solutions import AlignmentSolution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Vocabulary = Mapping[str, int] | Sequence[str]
Tokenize = Callable[[str], Iterable[int]]


@dataclass(slots=True)
class Timed:
    """A word or a phrase, as it was written. Its times are seconds, or None if it was never spoken."""

    text: str
    start: float | None
    end: float | None
    confidence: float


@dataclass(slots=True)
class Timestamps:
    """A transcript's words and phrases. The formats leave out what was never spoken."""

    words: list[Timed]
    phrases: list[Timed]

    def srt(self) -> str:
        """SubRip subtitles, with a cue for each phrase."""
        return self._writer().srt()

    def vtt(self) -> str:
        """WebVTT subtitles, with a cue for each phrase."""
        return self._writer().vtt()

    def ctm(self, name: str) -> str:
        """A CTM line for each word of the recording called `name`."""
        return self._writer().ctm(name)

    def textgrid(self) -> str:
        """A Praat TextGrid with the tiers `phrases` and `words`."""
        return self._writer().textgrid()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws each word as a bar against time, coloured by confidence. It needs matplotlib."""
        return draw_words([fields(word) for word in self.words], "seconds", ax)

    def _writer(self) -> _core.Writer:
        return _core.Writer(list(map(fields, self.words)), list(map(fields, self.phrases)))


def fields(timed: Timed) -> tuple[str, float | None, float | None, float]:
    return timed.text, timed.start, timed.end, timed.confidence


class Transcript:
    """A text and its spelling. `problem` is its `Alignment`.

    `vocabulary` maps tokens to columns, or lists them. A word is spelled character by character, or
    else by `tokenize`. A phrase ends with its line, and unless `lines` is set, with its sentence.
    A text that cannot be used fails as its job, so it does not end a generator of jobs.

    >>> transcript = gp.Transcript("Ab 1999. Ba!", ["<pad>", "|", "a", "b"])
    >>> transcript.problem
    Alignment(phrases=(((2, 3), ()), ((3, 2),)), separator=1)
    """

    def __init__(
        self,
        text: str,
        vocabulary: Vocabulary,
        *,
        tokenize: Tokenize | None = None,
        blank: int | None = None,
        separator: int | Literal["auto"] | None = "auto",
        lines: bool = False,
        gap_penalty: float = 3,
        skip_penalty: float = 2,
    ) -> None:
        self.text = text
        self.lines = bool(lines)
        is_given = separator is not None and separator != "auto"
        tokens = _core.Vocabulary(
            columns(vocabulary),
            _options.position("blank", blank),
            _options.whole("separator", separator) if is_given else None,
            separator == "auto" and tokenize is None,
        )
        phrases: Any
        try:
            if tokenize is None:
                phrases = self._parts().spell(tokens)
            else:
                phrases = [[spell(tokenize, word) for word in row] for row in self._parts().words()]
        except JobError as error:
            phrases = Unusable(error.message)
        self.problem = Alignment(
            phrases,
            blank=tokens.blank,
            separator=tokens.separator,
            gap_penalty=gap_penalty,
            skip_penalty=skip_penalty,
        )

    def timestamps(self, solution: AlignmentSolution | None, *, frame_seconds: float) -> Timestamps:
        """Puts a solution of `problem` to the text. `frame_seconds` is how long a frame lasts."""
        if not isinstance(solution, AlignmentSolution):
            raise JobError(
                f"the solution is {solution!r:.80}, and no alignment; see the result's error or no_path"
            )
        spans = [(word.start, word.end, word.confidence) for word in solution.words]
        seconds = _options.real("frame_seconds", frame_seconds)
        words, phrases = self._parts().timestamps(spans, seconds)
        return Timestamps([Timed(*word) for word in words], [Timed(*one) for one in phrases])

    def _parts(self) -> _core.Transcript:
        if not isinstance(self.text, str):
            raise JobError(f"the transcript must be a str, but is {self.text!r:.80}")
        try:
            return _core.Transcript(self.text, self.lines)
        except UnicodeError as error:
            raise JobError(f"the transcript is not valid Unicode: {error}") from None


def align(
    log_probs: GridLike,
    text: str,
    vocabulary: Vocabulary,
    *,
    frame_seconds: float,
    tokenize: Tokenize | None = None,
    blank: int | None = None,
    separator: int | Literal["auto"] | None = "auto",
    lines: bool = False,
    gap_penalty: float = 3,
    skip_penalty: float = 2,
) -> Timestamps:
    """When each word of `text` is spoken, from a CTC model's scores of frames x vocabulary.

    The keywords are those of `Transcript`. A `ValueError` says why there is no alignment.

    >>> scores = np.log([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])
    >>> word = gp.align(scores, "Hi!", ["<pad>", "h", "i"], frame_seconds=0.02).words[0]
    >>> word.text, word.start, word.end, round(word.confidence, 2)
    ('Hi!', 0.02, 0.06, 0.8)
    """
    scores = to_array(log_probs)
    grid = to_grid(scores, None)
    _core.Vocabulary(columns(vocabulary), 0, None, False).check_shape(grid)
    if blank is not None:
        # Only a blank whose column is known can be kept from spelling its character.
        cols = scores.shape[1]
        blank = _options.whole("blank", blank, -cols, cols - 1) % cols
    transcript = Transcript(
        text,
        vocabulary,
        tokenize=tokenize,
        blank=blank,
        separator=separator,
        lines=lines,
        gap_penalty=gap_penalty,
        skip_penalty=skip_penalty,
    )
    found = transcript.problem._native.solve(grid, False)
    if isinstance(found, str):
        raise JobError(f"there is no alignment: {found}")
    return transcript.timestamps(found, frame_seconds=frame_seconds)


def columns(vocabulary: Vocabulary) -> list[tuple[str, int]]:
    pairs: Iterable[tuple[object, object]]
    if isinstance(vocabulary, Mapping):
        pairs = vocabulary.items()
    else:
        pairs = (
            (token, col) for col, token in enumerate(_options.entries("vocabulary", vocabulary))
        )
    tokens = []
    for token, col in pairs:
        if not isinstance(token, str):
            raise JobError(f"a vocabulary maps tokens to columns, but has the token {token!r:.80}")
        tokens.append((token, _options.whole("a token's column", col, most=_options.MOST)))
    return tokens


def spell(tokenize: Tokenize, word: str) -> list[int]:
    try:
        return list(tokenize(word))
    except Exception as error:
        raise JobError(f"tokenize({word!r:.80}) failed: {error!r:.200}") from error
