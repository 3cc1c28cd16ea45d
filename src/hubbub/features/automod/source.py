"""The YAML of a config, as values that know their line.

Values are built from parser events, so that depth and aliases are bounded before anything grows. Scalars
stay text: a moderator who writes `no` or `010` means those characters, not False or 8.
"""

import re
from collections.abc import Iterator

import yaml
from msgspec import Struct

MAX_DEPTH = 8
# Aliases may make a rule this many times the size of its text.
MAX_ALIAS_GROWTH = 10

_SEPARATOR = re.compile(r"^---+", re.MULTILINE)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,15}")
_QUOTED_CHARACTERS = 60
_HINTS = {
    "```": "leave out the ``` lines",
    "\t": "use spaces instead of tabs",
    "\xa0": "replace the no-break space with an ordinary one",
}


class RuleError(Exception):
    """The reason why one rule cannot be loaded."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line
        self.reason = reason


def quoted(text: str) -> str:
    """A moderator's text, short and printable enough for a message."""
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…")


Value = str | list["Entry"] | dict[str, "Entry"] | None


class Entry(Struct, frozen=True):
    """A value with the key it stands under."""

    key: str
    line: int
    value: "Value"

    def error(self, problem: str) -> RuleError:
        return RuleError(self.line, f"{quoted(self.key)} {problem}")

    def text(self) -> str:
        if isinstance(self.value, list | dict):
            raise self.error("has a value that YAML does not read as text; put it in quotes")
        return self.value or ""

    def word(self) -> str:
        return " ".join(self.text().lower().split())

    def texts(self) -> list[str]:
        if isinstance(self.value, list):
            return [entry.text() for entry in self.value]
        return [] if self.value is None else [self.text()]

    def boolean(self) -> bool:
        if self.word() not in _BOOLEANS:
            raise self.error("must be true or false")
        return _BOOLEANS[self.word()]

    def integer(self) -> int:
        if not _INTEGER.fullmatch(self.word()):
            raise self.error("must be a whole number")
        return int(self.word())

    def mapping(self) -> dict[str, "Entry"]:
        """A copy, from which the caller takes the keys it knows."""
        if not isinstance(self.value, dict) or not self.value:
            raise self.error("must be followed by indented keys")
        return dict(self.value)

    def plain(self) -> object:
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        return [entry.plain() for entry in self.value] if isinstance(self.value, list) else self.value


def sections(config: str) -> Iterator[tuple[int, str]]:
    """The first line and the text of each piece between `---` lines."""
    line = 1
    for section in _SEPARATOR.split(config.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")):
        yield line, section
        line += section.count("\n")


class SectionReader:
    def __init__(self, first_line: int, text: str) -> None:
        self.repeated: list[Entry] = []
        self._text = text
        self._first_line = first_line
        self._last_line = first_line + text.rstrip().count("\n")
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._size = 0

    def read(self) -> Entry | None:
        """The section's value, or None if it has only comments."""
        try:
            events = yaml.parse(self._text, yaml.CSafeLoader)
            found = [
                Entry("rule", self._line(event.start_mark), self._value(event, events, "rule", 0))
                for event in events
                if isinstance(event, yaml.NodeEvent)
            ]
        except yaml.MarkedYAMLError as error:
            # An unclosed bracket or quote is noticed far from where it was opened.
            unclosed = "flow" in str(error.context) or "quoted" in str(error.context)
            line = self._line(error.context_mark if unclosed else error.problem_mark)
            problem = f"{error.problem} {error.context or ''}".strip()
            raise RuleError(line, f"invalid YAML: {problem}{self._hint(line)}") from None
        except (yaml.YAMLError, UnicodeError):
            raise RuleError(self._odd_line(), "invalid YAML: it holds a control character") from None
        return found[0] if found else None

    def _line(self, mark: object) -> int:
        return min(self._first_line + getattr(mark, "line", 0), self._last_line)

    def _hint(self, line: int) -> str:
        # The parser may notice a fault only on the next line.
        end = line - self._first_line + 1
        nearby = "".join(self._text.split("\n")[max(end - 2, 0) : end])
        return next((f"; {hint}" for mark, hint in _HINTS.items() if mark in nearby), "")

    def _odd_line(self) -> int:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(self._text)
        return self._first_line + self._text.count("\n", 0, odd.start() if odd else 0)

    def _value(self, event: yaml.Event, events: Iterator[yaml.Event], key: str, depth: int) -> Value:
        line, size_before = self._line(event.start_mark), self._size
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, line)
        if depth > MAX_DEPTH:
            raise RuleError(line, f"values are nested more than {MAX_DEPTH} deep")
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise RuleError(line, "invalid YAML: text that starts with ! must be in quotes")
        self._size += 1
        value: Value
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = event.value.replace("\0", "\ufffd")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(events, key, depth + 1)
        else:
            value = self._mapping(events, depth + 1)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = (value, self._size - size_before)
        return value

    def _alias(self, anchor: str | None, line: int) -> Value:
        if anchor not in self._anchors:
            raise RuleError(
                line, "invalid YAML: text that starts with * must be in quotes, or name an anchor"
            )
        value, size = self._anchors[anchor]
        self._size += size
        if self._size > MAX_ALIAS_GROWTH * len(self._text):
            raise RuleError(
                line, f"aliases make the rule more than {MAX_ALIAS_GROWTH} times its written size"
            )
        return value

    def _list(self, events: Iterator[yaml.Event], key: str, depth: int) -> list[Entry]:
        entries = []
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            # A dash left with nothing after it would otherwise be an option that matches everything.
            if _unquoted(event) != "":
                entries.append(
                    Entry(key, self._line(event.start_mark), self._value(event, events, key, depth))
                )
        return entries

    def _mapping(self, events: Iterator[yaml.Event], depth: int) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            line = self._line(event.start_mark)
            if not isinstance(event, yaml.ScalarEvent):
                raise RuleError(line, "invalid YAML: text that starts with {{ or [ must be in quotes")
            key = event.value.strip().lower()
            self._size += len(key)
            value = self._value(event := next(events), events, key, depth)
            entry = Entry(key, line, None if _unquoted(event) in _NULLS else value)
            if key in entries:
                self.repeated.append(entry)
            entries[key] = entry
        return entries


def _unquoted(event: yaml.Event) -> str | None:
    return event.value if isinstance(event, yaml.ScalarEvent) and not event.style else None
