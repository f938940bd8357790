"""A checked specification as a Program: its code is written as Python, compiled and run once."""

import math
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from estelle.analysis.comparisons import comparisons
from estelle.analysis.reach import called, reachable, reachable_from
from estelle.codegen.listing import INDENT, Listing
from estelle.codegen.translator import Translator
from estelle.model.machines import Model
from estelle.runtime import links, pascal
from estelle.runtime.facts import Observed
from estelle.runtime.program import FILENAME, Comparand, Function, Functions, Program
from estelle.runtime.run import MAX_CALL_DEPTH
from estelle.runtime.splitting import Splitter
from estelle.support.diagnostics import Diagnostic, SourceError, Span
from estelle.support.settings import Settings
lazy from estelle.codegen.observing import observing
lazy from estelle.codegen.properties import PropertyTranslator
lazy from estelle.model.properties import Property

_FRAMES_A_CALL = 20
_KEPT_FUNCTIONS = 2000


def translated(
    specification: Model,
    settings: Settings,
    primitives: Mapping[str, Function] | None = None,
    *,
    prints: bool = False,
    observed: Observed | None = None,
    properties: Sequence[Property] = (),
    like: Program | None = None,
) -> Program:
    """With one `like` it, made before the model was revised, it shares instances and unchanged code."""
    program = Program(
        specification,
        settings,
        primitives,
        prints=prints,
        observed=observed or Observed.NOTHING,
        properties=properties,
    )
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_CALL_DEPTH * _FRAMES_A_CALL))
    listing, bodies, is_long = Listing(specification.root.span), specification.bodies, specification.is_long
    translator = observing(observed, listing, is_long) if observed else Translator(listing, is_long)
    transitions = specification.all_transitions
    declared = [routine for body in bodies for routine in body.routines if not routine.primitive]
    routines = declared + program.primitive_routines
    if like and like.observed == program.observed:
        program.root, program.line_spans = like.root, list(like.line_spans)
        program.functions = {each: like.functions[each] for each in transitions if each in like.functions}
        transitions = [each for each in transitions if each not in like.functions]
        routines = list(filter(called(reachable(transitions)).__contains__, routines))
    for routine in routines:
        translator.routine(routine)
    parts = {transition: translator.transition(transition) for transition in transitions}
    comparands = {
        transition: [
            (offsets, other.type, translator.evaluator(other, transition.choices))
            for offsets, other in comparisons(transition)
        ]
        for transition in transitions
    }
    scope = _execute(listing, specification.root.span, len(program.line_spans))
    program.line_spans += [line.span for line in listing.lines]
    for transition, names in parts.items():
        compared = [Comparand(offsets, kind, scope[name]) for offsets, kind, name in comparands[transition]]
        functions = {part: scope[name] for part, name in names.items()}
        program.functions[transition] = Functions(comparands=compared, **functions)
    program.splitter = Splitter(program)
    if properties:
        _translate_atoms(program)
    return program


def _translate_atoms(program: Program) -> None:
    """With their own copies of the functions that they call, since those must note nothing."""
    model = program.specification
    listing, expressions = (
        Listing(model.root.span),
        {atom.expression: atom.variables for atom in program.atoms},
    )
    for routine in called(reachable_from(expressions)).intersection(model.root.routines):
        Translator(listing, model.is_long).routine(routine)
    translator = PropertyTranslator(listing, model.is_long)
    names = {each: translator.evaluator(each, list(variables)) for each, variables in expressions.items()}
    scope = _execute(listing, model.root.span)
    program.atom_functions = {expression: scope[name] for expression, name in names.items()}


def _execute(listing: Listing, whole: Span, lines_before: int = 0) -> dict[str, Any]:
    scope = {**vars(pascal), "links": links, "math": math, **listing.objects}
    texts = [line.text for line in listing.lines]
    starts = [number for number, text in enumerate(texts) if not text.startswith(INDENT)]
    for start, end in pairwise([*starts, len(texts)]):
        name, _, rest = "\n".join(texts[start:end]).removeprefix("def ").partition("(")
        try:
            scope[name] = FunctionType(_moved_down(_compiled(rest), lines_before + start), scope)
        except IndentationError as error:
            span = listing.lines[start + (error.lineno or 1) - 1].span or whole
            raise SourceError(Diagnostic(span, "routines are nested too deeply")) from None
    return scope


@lru_cache(_KEPT_FUNCTIONS)
def _compiled(after_the_name: str) -> CodeType:
    """Many transitions have the same code, and a mutant has most of its own in common with the one before."""
    module = compile(f"def function({after_the_name}", FILENAME, "exec")
    return next(each for each in module.co_consts if isinstance(each, CodeType))


def _moved_down(code: CodeType, lines: int) -> CodeType:
    inner = (_moved_down(each, lines) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_firstlineno=code.co_firstlineno + lines, co_consts=tuple(inner))
