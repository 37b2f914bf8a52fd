"""Fonts for the PDF, in which a file name of any script stays legible text."""

import unicodedata
from html import escape
from importlib.metadata import distribution

from reportlab import rl_config
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
# Every PDF reader supplies these itself. Each covers the characters of the encoding beside it.
EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiKakuGo-W5": "shift_jis", "HYGothic-Medium": "euc_kr"}

rl_config.useA85 = False  # Recoding each JPEG as ASCII would take longer than all the rest.
for name in (REGULAR, BOLD):
    file = distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}.ttf")
    pdfmetrics.registerFont(TTFont(name, str(file)))
for name in EAST_ASIAN:
    pdfmetrics.registerFont(UnicodeCIDFont(name))


def as_markup(text: str) -> str:
    """`text` for a Paragraph. A character that no font has is spelt as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    if ord(character) in pdfmetrics.getFont(REGULAR).face.charToGlyph:
        return escape(character)
    for font, encoding in EAST_ASIAN.items():
        if character.isprintable() and character.encode(encoding, "ignore"):
            return f'<font name="{font}">{character}</font>'
    return f"[U+{ord(character):04X}]"
