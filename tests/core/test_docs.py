import re
import runpy
from pathlib import Path

import pytest

from scenetune import Scene

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_schema_and_the_parameter_page_are_current():
    script = runpy.run_path(str(ROOT / "packaging" / "describe_scene.py"))
    hint = "run packaging/describe_scene.py"
    assert script["SCHEMA"].read_text(encoding="utf-8") == script["schema"](), hint
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), hint


def test_the_librarys_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(examples("library.md", "python")), names)
    assert names["why"].verdict == "Reported"
    assert names["modes"].points[0] == pytest.approx([0.5, 0], abs=0.01)
    assert Scene.load("stricter.scene.json").zones[-1].name == "Poster"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target
