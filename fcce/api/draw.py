"""`draw`: the kinds of drawing that are made from a specification's text."""

from collections.abc import Sequence
from pkgutil import resolve_name

from estelle.support.diagnostics import InputError, did_you_mean
from fcce.wording import spell_contents
lazy from estelle.model.machines import Body
lazy from fcce.render.drawings.drawing import Drawing
lazy from fcce.specification import Specification

KINDS = {
    "architecture": "fcce.render.drawings.architecture:Architecture",
    "machine": "fcce.render.drawings.machines:Machines",
    "interactions": "fcce.render.drawings.interactions:Interactions",
    "triggers": "fcce.render.drawings.interactions:triggers",
    "enables": "fcce.render.drawings.interactions:enables",
    "feeds": "fcce.render.drawings.interactions:feeds",
}
"""Each makes a Drawing from a Specification and the bodies that were asked for, if any."""


def draw(
    specification: Specification, kind: str | None = None, *, bodies: str | Sequence[str] = ()
) -> Drawing:
    """By default the architecture, or the state machines if bodies are named."""
    kind = kind or ("machine" if bodies else "architecture")
    if kind not in KINDS:
        raise InputError(f"there is no drawing {kind}; there are: {', '.join(KINDS)}")
    names = [bodies] if isinstance(bodies, str) else bodies
    chosen = dict.fromkeys(body for name in names for body in _bodies_named(specification, name))
    drawing: Drawing = resolve_name(KINDS[kind])(specification.for_drawing(), list(chosen))
    if (guessed := specification.model.guessed) and kind != "machine":
        drawing.caveats = [f"drawn with {spell_contents(dict(guessed))}; --const gives other values"]
    return drawing


def _bodies_named(specification: Specification, name: str) -> list[Body]:
    bodies = specification.model.bodies
    if found := [body for body in bodies if body.name.lower() == name.lower()]:
        return found
    names = [body.name for body in bodies]
    raise InputError(
        f"there is no body {name}; {did_you_mean(name, names) or 'there are: ' + ', '.join(names[:20])}"
    )
