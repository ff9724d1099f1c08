"""The training sentences and their labels. README.md, beside this file, explains the marks."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

FOLDER = Path(__file__).parent
OPENING_MARKS = "*%@"

_SPANS = {"chatter": "moment", "task": "while", "event": "while"}
_CHANGES = {**dict.fromkeys("%>^cO", "yes"), **dict.fromkeys("*@=+ope?-", "no")}
_A_REQUEST = {"category": "chatter", "span": "moment", "holds": "no", "change": "no"}
_OPENINGS = {
    "i['’]?m|i am": "is ",
    "i have|i['’]?ve": "has ",
    "i can['’]?t": "can't ",
    "i don['’]?t": "doesn't ",
    "my (?:sister|brother|mum|mom|dad|friend|son|daughter|wife|husband|partner|colleague)": "",
}
_SELF = re.compile(r"(?i)\b(?:i|im|my|me)\b")
_NO_ATTRIBUTE = ("passing", "question", "fact", "self", "limit", "order", "liking", "errand")


class Line(NamedTuple):
    text: str
    mark: str
    attribute: str
    category: str
    thread: str
    """The text of its thread's first line, or its own."""
    is_of_another: bool
    is_english: bool


class Frame(NamedTuple):
    before: str
    after: str
    voice: str
    is_english: bool

    def around(self, text: str) -> str:
        return f"{self.before}{text}{self.after}"


class Example(NamedTuple):
    text: str
    labels: dict[str, str]
    """By head. A head that is left out learns nothing from this example."""
    thread: str

    @property
    def is_english(self) -> bool:
        return self.labels.get("language") != "other"


class Group(NamedTuple):
    """Requests of one kind, and earlier statements that bear on each of them."""

    requests: list[str]
    statements: list[str]


@cache
def lines() -> list[Line]:
    paths = (path for name in ("english", "languages") for path in _files(name))
    return [line for path in paths for line in _lines(path)]


@cache
def frames() -> list[Frame]:
    found = []
    for (voice, language), row in _rows(FOLDER / "frames.txt"):
        before, after = row.replace("\\n", "\n").split("{}")
        found.append(Frame(before, after, voice, language == "english"))
    return found


def continuations() -> list[str]:
    """Words that mean little without the statement before them."""
    return [row for _, row in _rows(FOLDER / "continuations.txt")]


def scenes() -> list[tuple[str, str]]:
    """Sentences, and whether each starts a role-play, stops one, or does neither."""
    return [(row, label) for (label,), row in _rows(FOLDER / "scenes.txt")]


def bearings() -> list[Group]:
    """Requests for advice, and the tastes and limits that they do not name."""
    return _groups("bearings")


def gatherings() -> list[Group]:
    """Requests for a list, and its items, which seldom name their kind."""
    return _groups("gatherings")


def messages() -> list[Example]:
    """Labelled with what each wants from memory. Some requests and statements serve here too."""
    found = [(row, path.stem) for path in _files("messages") for _, row in _rows(path)]
    for group in bearings():
        found += [(group.requests[0], "advice"), (group.requests[2], "advice")]
        found.append((group.statements[0], "telling"))
    found += [(request, "list") for group in gatherings() for request in group.requests[:2]]
    return [Example(text, {"wants": label}, text) for text, label in found]


def examples() -> list[Example]:
    """Every line as it stands, some of them again in each frame, and requests."""
    random = Random(0)
    found = [Example(line.text, labels(line), line.thread) for line in lines()]
    telling = [line for line in lines() if line.mark in "*>="]
    for frame in frames():
        for line in random.sample(fitting(frame, telling), 3):
            own = labels(line) if frame.voice == "own" else {"voice": frame.voice}
            own["language"] = labels(line)["language"]
            found.append(Example(frame.around(line.text), own, frame.around("{}")))
    asking = (path for path in _files("messages") if path.stem != "telling")
    asked = [row for path in asking for _, row in _rows(path) if row.isascii()]
    return [*found, *(Example(row, _A_REQUEST, row) for row in asked[::2]), *_by_name(random)]


def _by_name(random: Random) -> Iterator[Example]:
    """Lines again, as said of someone who is only named."""
    names = (FOLDER / "names.txt").read_text(encoding="utf-8").split()
    for line in (line for line in lines() if line.is_english and line.mark in "*+-@o"):
        for opening, verb in _OPENINGS.items():
            rest = re.sub(f"(?i)^(?:{opening}) ", "", line.text)
            if rest != line.text and line.category != "chatter" and not _SELF.search(rest):
                name = random.choice(names)
                text = f"{random.choice([name, name.lower()])} {verb}{rest}"
                yield Example(text, labels(line._replace(is_of_another=True)), line.thread)


@cache
def ordinary_words() -> frozenset[str]:
    """Those that the English sentences write in lower case more often than as a name."""
    paths = (path for name in ("english", "bearings", "messages") for path in _files(name))
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    cased = (line for line in text.splitlines() if not line.islower())
    seen = Counter(re.findall(r"(?<=[a-z,] )[A-Za-z]+", "\n".join(cased)))
    return frozenset(word for word, n in seen.items() if word.islower() and n > seen[word.title()])


def fitting(frame: Frame, among: list[Line]) -> list[Line]:
    """The lines that someone who wrote this frame might put in it."""
    script = _script(frame.around(""))
    if script == "latin":
        return [
            line for line in among if line.is_english == frame.is_english and line.text < "\u3000"
        ]
    return [line for line in among if line.text >= "\u3000" and _script(line.text) == script]


def labels(line: Line) -> dict[str, str]:
    mark, category = line.mark, _category(line)
    found = {
        "voice": "supposed" if mark == "?" else "own",
        "category": category,
        "change": _CHANGES.get(mark),
        "span": "years" if mark == "p" else category and _SPANS.get(category, "years"),
        "holds": _holds(line),
        "adds": None if mark in "oOpe?-c" else "yes" if mark == "+" else "no",
        "subject": "other" if line.is_of_another else "self",
        "attribute": _attribute(line),
        "language": "english" if line.is_english else "other",
    }
    if mark == "e" and line.attribute != "occasion":
        del found["span"]  # some are news, and some only small talk
    if category == "chatter":
        del found["subject"]
    return {head: label for head, label in found.items() if label}


def _script(text: str) -> str:
    ranges = {"kana": "\u3040-\u30ff", "hangul": "\uac00-\ud7af", "han": "\u4e00-\u9fff"}
    return next((name for name, held in ranges.items() if re.search(f"[{held}]", text)), "latin")


def _category(line: Line) -> str | None:
    if line.mark in "?c^M":
        return None
    if line.mark in "pe" or (line.mark in ">O" and line.category == "task"):
        return "event"
    return "knowledge" if line.is_of_another else line.category


def _holds(line: Line) -> str | None:
    """Whether it says how things stand, as against what once happened or may."""
    if line.mark in "pe?" or line.category == "chatter" or line.attribute == "occasion":
        return "no"
    return "yes"


def _attribute(line: Line) -> str | None:
    if line.category == "chatter" or line.attribute == "occasion":
        return None if line.mark in "c+" else "none"
    is_off_topic = line.mark in "c^e" or (line.mark == "+" and line.category == "identity")
    return None if is_off_topic or line.attribute in _NO_ATTRIBUTE else line.attribute


def _files(folder: str) -> list[Path]:
    return sorted((FOLDER / folder).glob("*.txt"))


def _groups(folder: str) -> list[Group]:
    texts = (path.read_text(encoding="utf-8") for path in _files(folder))
    groups = (group.splitlines() for text in texts for group in text.strip().split("\n\n"))
    return [
        Group(*([row[2:] for row in rows if row[0] == mark] for mark in ">-")) for rows in groups
    ]


def _lines(path: Path) -> Iterator[Line]:
    opening, thread = "", ""
    for (attribute, category), row in _rows(path):
        mark, text = row[0], row[2:]
        if mark in OPENING_MARKS + "-":
            opening, thread = mark, text
        is_of_another = mark in "oO" or (opening == "@" and mark != "M")
        is_english = path.parent.name == "english"
        yield Line(text, mark, attribute, category, thread, is_of_another, is_english)


def _rows(path: Path) -> Iterator[tuple[list[str], str]]:
    heading: list[str] = []
    for row in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if row.startswith("# "):
            heading = row.split()[1:]
        else:
            yield heading, row
