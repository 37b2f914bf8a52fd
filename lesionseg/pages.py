"""Rendering the HTML reports."""

import functools
from pathlib import Path
from typing import Any

from lesionseg import __version__
from lesionseg.files import write_lines
from lesionseg.words import counted

NOTICE = "For research use only. This is not a diagnosis, and lesionseg is not a medical device."


def write_page(template: str, path: Path, **values: object) -> None:
    page = _environment().get_template(template)
    write_lines(path, page.stream(notice=NOTICE, version=__version__, **values))


def macros(template: str) -> Any:
    return _environment().get_template(template).module


@functools.cache
def _environment() -> Any:
    import jinja2  # `predict --masks-only` should not wait for it.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lesionseg"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["counted"] = counted
    return environment
