"""A specification and its properties as they are being typed, with each name tied to its declaration."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from estelle.checker.mentions import Mention, Mentions
from estelle.checker.properties import check_properties
from estelle.checker.scopes import Entry, FieldInScope, noun
from estelle.checker.specification import check, check_partial
from estelle.model.code import Constant
from estelle.model.machines import Interaction, Model
from estelle.model.types import Field, Ordinal
from estelle.support.diagnostics import Diagnostic, InputError, Source, SourceError, Span
from estelle.syntax import tree
from estelle.syntax.parser import parse, parse_leniently
from estelle.syntax.properties import KEYWORDS, WORDS, parse_properties
from estelle.syntax.tables import tables
from estelle.syntax.tokens import NAME, UNRESERVED, scan

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_STAND_IN = "fcce_cursor"
_ENDINGS = ("", ";", " begin end;", " then", ")")
"""One of these may make the unfinished text at the cursor readable."""


class Project:
    def __init__(
        self,
        specification: Source,
        properties: Sequence[Source] = (),
        cursor: tuple[Source, int] | None = None,
    ) -> None:
        self.specification, self.properties = specification, properties
        self._mentions = Mentions(cursor)
        self.trees: dict[Source, Sequence[tree.Node]] = {
            each: parse_properties(each, is_lenient=True) for each in properties
        }
        with suppress(InputError):
            self.trees[specification] = [root := parse_leniently(specification)]
            model = check(root, guess=lambda earlier: earlier + 1, mentions=self._mentions)
            for source in properties:
                with suppress(InputError):
                    check_properties(model, parse_properties(source, is_lenient=True), self._mentions)

    @property
    def sources(self) -> list[Source]:
        return [self.specification, *self.properties]

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of `fcce check`. While the specification has errors, properties get only syntax errors."""
        found: list[Diagnostic] = []
        model: Model | None = None
        try:
            found += (model := check_partial(parse(self.specification), {}, {}, ())).warnings
        except SourceError as error:
            found += error.diagnostics
        for source in self.properties:
            try:
                trees = parse_properties(source)
                found += check_properties(model, trees)[1] if model else ()
            except SourceError as error:
                found += error.diagnostics
        return found

    @cached_property
    def _declared(self) -> dict[Span, Mention]:
        return {each.word.span: each for each in reversed(self._mentions.declarations)}

    @cached_property
    def _homes(self) -> dict[Span, Span]:
        """For each name in the texts, its declaration."""
        known = {self._identity(each): each.word.span for each in reversed(self._mentions.declarations)}
        homes = {span: span for span in self._declared}
        for use in self._mentions.uses:
            own = use.thing.span if isinstance(use.thing, Entry) else None
            if home := own or known.get(self._identity(use)):
                homes[use.word.span] = home
            elif isinstance(use.thing, Entry):  # A required name, such as `integer`.
                homes.setdefault(use.word.span, use.word.span._replace(end=use.word.span.start))
        return {span: home for span, home in (dict(self._guesses(homes)) | homes).items() if home.text}

    def _identity(self, mention: Mention) -> tuple[int, str]:
        thing = mention.thing.meaning if isinstance(mention.thing, Entry) else mention.thing
        thing = thing.field if isinstance(thing, FieldInScope) else thing
        thing = self._mentions.originals.get(id(thing), (None, thing))[1]
        return id(thing), mention.space + mention.word.key

    def _guesses(self, homes: dict[Span, Span]) -> Iterator[tuple[Span, Span]]:
        """A name that an error hid from the checker goes with the nearest before it that is spelled alike."""
        if not any(each.severity == "error" for each in self.diagnostics):
            return
        latest = {home.text.lower(): home for home in reversed(homes.values()) if home.text}
        for span in (span for source in self.sources for span in _names(source)):
            if span in homes:
                latest[span.text.lower()] = homes[span]
            elif home := latest.get(span.text.lower()):
                yield span, home

    def name_at(self, source: Source, offset: int) -> Span | None:
        return next((s for s in self._homes if s.source is source and s.start <= offset <= s.end), None)

    def declaration(self, name: Span) -> Span:
        return self._homes[name]

    def references(self, name: Span) -> list[Span]:
        found = (span for span, home in self._homes.items() if home == self._homes[name])
        return sorted(found, key=lambda span: (self.sources.index(span.source), span.start))

    def description(self, name: Span) -> tuple[str, str]:
        """What it is, and the line that declares it."""
        home = self._homes[name]
        _, thing, space = self._declared[home]
        meaning = thing.meaning if isinstance(thing, Entry) else thing
        kind = {Field: "a field or parameter", Interaction: "an interaction"}.get(type(meaning))
        what = f"a {space.strip()}" if space else kind or (noun(type(meaning)) if meaning else "a name")
        if isinstance(meaning, Constant) and isinstance(meaning.type, Ordinal) and not meaning.type.labels:
            what += "" if " any " in home.source.lines[home.line - 1].lower() else f", {meaning.value}"
        elif home.source is not self.specification:
            what = "a property"
        elif type_ := getattr(meaning, "type", None):
            what += f" of type {type_.name}"
        return f"{home.text}: {what} (line {home.line})", home.source.lines[home.line - 1].strip()[:200]

    def renaming(self, name: Span, new: str) -> list[Span]:
        """The places to change. Raises InputError if the texts would then mean something else."""
        if not _NAME.fullmatch(new) or (new.lower() in tables().spellings and new.lower() not in UNRESERVED):
            raise InputError(f"`{new}` cannot be a name")
        places = self.references(name)
        first, *others = (_replaced(source, places, new) for source in self.sources)
        after = Project(first, others)
        moved = after.name_at(after.sources[self.sources.index(places[0].source)], places[0].start)
        errors = [sum(each.severity == "error" for each in one.diagnostics) for one in (self, after)]
        if not moved or len(after.references(moved)) != len(places) or errors[1] > errors[0]:
            raise InputError(f"`{new}` would clash with another name")
        return places

    def completions(self, source: Source, offset: int) -> tuple[list[str], list[str]]:
        """Names and keywords. The checker is given a name at the cursor, and tells what it looked for."""
        before = source.text[:offset]
        is_member = re.search(r"(?<!\.)\.\w*\Z", before[-200:])
        own = [*KEYWORDS, *WORDS, "not", "and", "or", "exist", "suchthat", "length"]
        keywords = own if source in self.properties else sorted(filter(str.islower, tables().spellings))
        for ending in _ENDINGS:
            word_end = offset + len(re.split(r"\W", source.text[offset : offset + 200], maxsplit=1)[0])
            edited = Source(source.name, source.text[:word_end] + _STAND_IN + ending + source.text[word_end:])
            first, *others = (edited if each is source else each for each in self.sources)
            if (names := Project(first, others, (edited, offset))._mentions.offered) is not None:
                break
        else:
            names = dict.fromkeys(span.text for span in self._declared)
        return [name for name in names if _STAND_IN not in name], [] if is_member else keywords


def _names(source: Source) -> Iterator[Span]:
    with suppress(SourceError):
        for kind, start, end in scan(source, is_lenient=True)[0]:
            if kind == NAME:
                yield Span(source, start, end)


def _replaced(source: Source, places: list[Span], new: str) -> Source:
    text = source.text
    for place in reversed(places):
        if place.source is source:
            text = text[: place.start] + new + text[place.end :]
    return Source(source.name, text)
