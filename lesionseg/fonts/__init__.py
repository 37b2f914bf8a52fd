"""Fonts for PDF files. They are embedded, so that a name in any script looks alike everywhere."""

import functools
import unicodedata
from html import escape
from pathlib import Path

from reportlab import rl_config
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD, EAST_ASIAN = "DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "wqy-microhei.ttc"

rl_config.useA85 = False  # Recoding each JPEG as ASCII would take longer than all the rest.


@functools.cache
def font(name: str) -> TTFont:
    pdfmetrics.registerFont(loaded := TTFont(name, str(Path(__file__).with_name(name))))
    return loaded


def as_markup(text: str) -> str:
    """`text` for a Paragraph. A character that no font has is spelt as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    if ord(character) in font(REGULAR).face.charToGlyph:
        return escape(character)
    if character.isprintable() and ord(character) in font(EAST_ASIAN).face.charToGlyph:
        return f'<font name="{EAST_ASIAN}">{character}</font>'
    return f"[U+{ord(character):04X}]"
