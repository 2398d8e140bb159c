import re

from leads_jax.report import go as report
from tests.go.world import MODEL, gaf_row, term

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"


def test_search_reasons_and_hostile_names(tmp_path, command, browse):
    rows = gaf_row("new", term(0, 2, 2), symbol=HOSTILE), gaf_row("g001", term(0, 2, 2))
    (tmp_path / "new.gaf").write_text("".join(rows))
    page = tmp_path / "report.html"
    asked = ["--model", MODEL, "--annotations", tmp_path / "new.gaf", "--top=2", "--report", page]
    status, printed, _ = command("go", "predict", *asked)
    assert status == 0
    assert not re.search(r"<img|https?:|<link|<script src", page.read_text("utf-8"))
    seen = browse(
        page,
        """const shown = () => [...$("#rows tbody").children]
          .map((row) => [...row.children].map((cell) => cell.textContent));
        const all = shown();
        type("rows", "onerror");
        const hostile = shown();
        type("rows", "g001");
        $("#rows tbody tr").click();
        return {all, hostile, opened: $("#rows tbody").textContent, title: document.title};""",
    )
    lines = [line.split("\t") for line in printed.splitlines()[1:]]
    lines.sort(key=lambda line: -float(line[2]))
    assert [row[1:3] for row in seen["all"]] == [line[:2] for line in lines]
    assert [row[0] for row in seen["hostile"]] == [HOSTILE] * 6
    assert next(line[7] for line in lines if line[0] == "g001") in seen["opened"]
    assert seen["title"] != "run"


def test_a_long_list_is_cut_to_the_best_and_says_so(tmp_path, command, monkeypatch):
    monkeypatch.setattr(report, "MAX_ROWS", 40)
    _, printed, _ = command("go", "predict", "--model", MODEL, "--report", tmp_path / "r.html")
    assert len(printed.splitlines()) == 1 + 240 * 30
    assert "only the best 40 suggestions" in (tmp_path / "r.html").read_text("utf-8")
