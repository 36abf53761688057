from benchmarks import pages, report
from benchmarks.studies import STUDIES


def test_every_study_has_one_place_in_the_manual_and_every_place_a_study():
    texts = "".join(page.read_text() for page in pages.DOCS.rglob("*.md"))
    assert all(texts.count(pages.OPENING.format(name)) == 1 for name in STUDIES)
    assert texts.count("<!-- study ") == texts.count(pages.CLOSING) == len(STUDIES)


def test_a_study_rewrites_its_own_figures_and_nothing_else(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "more").mkdir()
    other = "<!-- study ab -->\n\nkept\n\n<!-- end -->\n"
    (page := tmp_path / "more/a.md").write_text(
        f"{other}Before.\n<!-- study a -->\nold\n<!-- end -->\nAfter.\n{other.replace('ab', 'c')}"
    )
    with report.recorded() as parts:
        report.table("Accuracy", ["", "F1"], [["ours", 0.5]])
        report.add(report.Part("A plot", ("a.svg", "<svg/>")))
    pages.rewrite("a", parts, tmp_path)
    once = page.read_text()
    assert once.startswith(f"{other}Before.\n<!-- study a -->\n\nAccuracy:\n\n|      | F1  |\n")
    assert "| ours | 0.5 |\n\n![A plot](../images/a.svg)\n\n<sub>`make bench" in once
    assert "old" not in once
    assert once.endswith(f"<!-- end -->\nAfter.\n{other.replace('ab', 'c')}")
    assert (tmp_path / "images/a.svg").read_text() == "<svg/>"
    pages.rewrite("a", parts, tmp_path)
    assert page.read_text() == once
