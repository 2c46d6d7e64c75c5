"""The blocks of code in the README and the docs."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCED = r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$"
COMMANDS = r"(?<=\n\n)(?P<indented> {4}(?:spanfit|bash|python|cmake|pip) .*\n(?: {4}.*\n)*)"


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    code: str


def read_blocks(path):
    text = path.read_text()
    for match in re.finditer(f"{FENCED}|{COMMANDS}", text, re.MULTILINE):
        kind = "indented" if match["indented"] else "fenced"
        language = "sh" if match["indented"] else match["language"]
        line = text.count("\n", 0, match.start(kind)) + 1
        yield Block(str(path.relative_to(ROOT)), line, language, textwrap.dedent(match[kind]))


BLOCKS = [
    block
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for block in read_blocks(path)
]


def select_blocks(language, page=None):
    return [block for block in BLOCKS if block.language == language and page in (None, block.page)]


def select_pages(language):
    return sorted({block.page for block in select_blocks(language)})


def select_python_pages(*, torch):
    """The pages whose Python needs PyTorch, or the others."""
    return [
        page
        for page in select_pages("python")
        if any("torch" in block.code for block in select_blocks("python", page)) == torch
    ]


def run_python(page):
    """Run a page's blocks in order, as one script with the page's line numbers."""
    names = {}
    for block in select_blocks("python", page):
        exec(compile("\n" * (block.line - 1) + block.code, ROOT / page, "exec"), names)
    return names
