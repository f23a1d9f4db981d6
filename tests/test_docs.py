"""Every page's examples run, in order, in an empty folder.

A `python` block is executed. In an `sh` block, the lines that call emdesign are run. A block whose first line is a
comment that holds only a file's name is saved under it.
"""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from emdesign.study.document import bundled

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, text in blocks(page):
        if file := re.match(r"[#*] ([\w-]+\.\w+)\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            for words in filter(None, (shlex.split(line, comments=True) for line in text.splitlines())):
                if words[0] == "emdesign":
                    command(*words[1:])
                elif words[0] == "ngspice" and shutil.which("ngspice"):
                    done = subprocess.run(words, capture_output=True, text=True, check=True)
                    assert "rror" not in done.stdout + done.stderr


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_api_reference_is_that_of_the_docstrings():
    made = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == made, "Run python docs/make_api.py"


def test_the_gallery_shows_every_bundled_study():
    assert set(bundled()) <= anchors(ROOT / "docs/gallery.md")
