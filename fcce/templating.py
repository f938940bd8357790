"""The one Jinja environment: everything is escaped unless it is Markup."""

from functools import cache
from typing import Any

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from fcce.wording import counted, percentage, spell_contents


@cache
def _environment() -> Any:
    environment = Environment(
        loader=PackageLoader("fcce"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted, percentage=percentage, contents=spell_contents, figure="{:,}".format
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **values: Any) -> str:
    return str(_environment().get_template(f"{template}.html.jinja").render(values))
