"""How PBN spells tag names, strings and table cells."""

import re

MAX_VALUE = 2000  # characters
UNKNOWN = "?"
NAME = r"[A-Za-z][A-Za-z0-9_]{0,79}+"
STRING = r'"(?:[^"\\\n]|\\.)*+"'

# These become a record's own fields. Every other tag stays text.
INTERPRETED = frozenset(
    ("Dealer", "Vulnerable", "Deal", "Declarer", "Contract", "Result", "Auction", "Play", "Note")
)
_TEXT_TAGS = """
    Event Site Date Board West North East South Scoring Annotator AnnotatorNA Application
    BidSystemEW BidSystemNS Competition DealId Description DoubleDummyTricks EastNA EastType
    EventDate EventSponsor FrenchMP Generator Hidden HomeTeam Mode NorthNA NorthType OptimumScore
    PairEW PairNS Room Round Score ScoreIMP ScoreMP ScorePercentage ScoreRubber ScoreRubberHistory
    Section SouthNA SouthType Stage Table Termination Time TimeCall TimeCard TimeControl UTCDate
    UTCTime VisitTeam WestNA WestType ActionTable AuctionTimeTable InstantScoreTable
    OptimumPlayTable OptimumResultTable PlayTimeTable ScoreTable TotalScoreTable
"""
_STANDARD = {name.lower(): name for name in (*INTERPRETED, *_TEXT_TAGS.split())}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_WHOLE_CELL = re.compile(rf'{STRING}|[^\s"\[{{;%][^\s"\[{{;]*')
_CELL = re.compile(rf'{STRING}|".*|[^\s"]+')


def standard_name(name: str) -> str:
    """A well-known tag's name in its usual letter case, and any other as it is."""
    return _STANDARD.get(name.lower(), name)


def is_table(name: str) -> bool:
    return name != "Table" and name.lower().endswith("table")


def one_line(text: str) -> str:
    """Text without control characters or padding."""
    return _CONTROL.sub(" ", text).strip()


def unescaped(string: str) -> str:
    """A backslash escapes a quote or a backslash, and otherwise stands for itself."""
    return re.sub(r'\\(["\\])', r"\1", string) if "\\" in string else string


def quoted(text: str) -> str:
    """A PBN string. A space before a leading `#` keeps it from meaning "as on the last board"."""
    # A table's header gives widths as in `Result\2R`, and other programs expect them undoubled.
    escaped = re.sub(r'"|\\(?!\d)', r"\\\g<0>", one_line(text))
    return f'" {escaped}"' if escaped == "#" or escaped.startswith("##") else f'"{escaped}"'


def cell(text: str) -> str:
    """A table's cell as it stands in a file: a word, or a string with its quotes."""
    text = one_line(text)
    return text if _WHOLE_CELL.fullmatch(text) else quoted(text)


def cells(row: str) -> tuple[str, ...]:
    return tuple(map(cell, _CELL.findall(one_line(row))))
