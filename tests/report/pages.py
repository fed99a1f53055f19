"""Read a report as its reader would."""

import html
import re
from base64 import b64decode

SCRIPT, FORMULA, MATHS = "<script>alert(1)</script>", "=1+1", "$x_$"


def source(out):
    return (out / "report.html").read_text("utf-8")


def text(out, section=None):
    """The visible text of the page, or of one section."""
    page = source(out).partition("<body>")[2]
    if section:
        page = page.partition(f'<section id="{section}">')[2].partition("</section>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?code>", "", page))).split())


def downloads(out, suffix):
    """The content of each download, by its name without the number."""
    links = re.findall(rf'download="\w+-\d+-([^"]*)\.{suffix}" href="data:[^,]*,([^"]*)"', source(out))
    return {name: b64decode(content).decode("utf-8-sig") for name, content in links}


def sections(out):
    return re.findall(r'<section id="(\w+)"', source(out))
