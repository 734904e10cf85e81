import re
import shlex
from pathlib import Path

import pytest

from trajviz.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def sample_commands(page):
    """The commands that need no file of the reader's own."""
    lines = "".join(blocks(page, "(?:sh|bash|console)")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("trajviz ")]
    return [words for words in commands if words[0] in COMMANDS and any("sample:" in word for word in words)]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") or sample_commands(p)], ids=lambda p: p.stem
)
def test_the_examples_run(page, tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    for words in sample_commands(page):
        assert main(words) == 0, words


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
