"""Rendering the HTML reports."""

from pathlib import Path

from lesionseg import __version__
from lesionseg.files import replacing

NOTICE = "For research use only. This is not a diagnosis, and lesionseg is not a medical device."


def write_page(template: str, path: Path, **values: object) -> None:
    import jinja2  # `predict --masks-only` should not wait for it.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lesionseg"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).stream(notice=NOTICE, version=__version__, **values)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)
