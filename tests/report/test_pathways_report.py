import re

import numpy as np
import polars as pl

from leads_jax.report.pathways import write_report

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"
METHODS = {"model": {"sha256": "abc123"}, "cite": ["<b>A paper</b>"], "threshold": None}


def tables(names, pathways):
    rng = np.random.default_rng(0)
    sample, pathway = np.divmod(np.arange(len(names) * pathways), pathways)
    calls = pl.DataFrame({"row": sample, "n": pathway, "probability": rng.random(len(sample))})
    calls = calls.select(
        "probability",
        sample=pl.lit(pl.Series(names)).gather("row"),
        pathway=pl.format("PWY-{}", "n"),
        present=pl.col("probability") > 0.3,
        name=pl.format("pathway number {}", "n"),
        source=pl.lit("model"),
        evidence=pl.lit("supported"),
        coverage=None,
        ecs_found=pl.format("1.1.1.{},2.7.7.7", pl.col("n") + 1),
        genes=pl.format("g{}_{},g{}_0", "row", "n", "row"),
        **{"class": pl.format("class {}", pl.col("n") % 7)},
    )
    samples = pl.DataFrame({"sample": names}).with_columns(
        file=pl.format("{}.gff", "sample"),
        annotator=pl.lit("prokka"),
        unfamiliar=pl.col("sample") == names[0],
        pathways=pathways // 2,
    )
    return calls, samples


def test_the_page_is_self_contained_and_holds_no_markup_from_names(tmp_path):
    write_report(tmp_path / "r.html", *tables([HOSTILE, "b", "c"], 3), METHODS)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<img" not in page
    assert "&lt;b&gt;A paper" in page
    assert "abc123" in page
    assert not re.search(r"https?:|<link|<script src", page)


def test_search_sort_filter_and_hostile_names(tmp_path, browse):
    calls, samples = tables([HOSTILE, "=1+1", "c"], 30)
    write_report(tmp_path / "r.html", calls, samples, METHODS)
    seen = browse(
        tmp_path / "r.html",
        """const seen = { samples: cells("samples").map((row) => row[0]) };
        $("#calls .pager button:last-child").click();
        seen.status = $("#calls [role=status]").textContent;
        type("calls", "1.1.1.1");
        seen.ec = cells("calls").map((row) => row[1]);
        type("calls", "=1+1 g1_17");
        seen.detail = $("#calls .detail").textContent;
        type("calls", "");
        $("#calls th.as-bar button").click();
        seen.best = cells("calls")[0][4];
        $("#calls select[aria-label=Call]").selectedIndex = 1;
        $("#calls select[aria-label=Call]").dispatchEvent(new Event("change"));
        seen.absent = $("#calls [role=status]").textContent;
        return { ...seen, title: document.title, images: document.images.length };""",
    )
    assert seen["samples"] == [HOSTILE, "=1+1", "c"]
    assert (seen["title"], seen["images"]) == ("Pathway calls · leads-jax", 0)
    assert seen["status"] == "26–50 of 90"
    assert seen["ec"] == ["PWY-0"] * 3
    assert "1.1.1.18" in seen["detail"]
    assert seen["best"] == f"{calls['probability'].max():.2f}"
    assert seen["absent"].endswith(f"of {(~calls['present']).sum()}")


def test_500_genomes_stay_small_and_the_heat_map_leads_to_the_evidence(tmp_path, browse):
    write_report(tmp_path / "r.html", *tables([f"bin.{i}" for i in range(500)], 400), METHODS)
    assert (tmp_path / "r.html").stat().st_size < 3_000_000
    seen = browse(
        tmp_path / "r.html",
        """const status = $("#calls [role=status]").textContent;
        const nodes = document.querySelectorAll("*").length;
        const canvas = $("canvas"), box = canvas.getBoundingClientRect();
        const row = canvas.getContext("2d").getImageData(500, 48, 300, 1).data;
        const at = { clientX: box.left + 600, clientY: box.top + 48 };
        canvas.dispatchEvent(new MouseEvent("mousemove", at));
        canvas.dispatchEvent(new MouseEvent("click", at));
        const tip = $(".tooltip").textContent;
        return { status, nodes, tip, shades: new Set(row).size, rows: cells("calls") };""",
    )
    assert seen["status"] == "1–25 of 200,000"
    assert seen["nodes"] < 3000
    assert seen["shades"] > 20
    ((sample, pathway, *_),) = seen["rows"]
    assert f"({pathway})\n{sample}:" in seen["tip"]


def test_a_batch_without_calls_still_gives_a_page(tmp_path, browse):
    calls, samples = tables(["a", "b", "c"], 2)
    write_report(tmp_path / "r.html", calls.clear(), samples, METHODS)
    script = """return [$(".notice").textContent, $("#calls [role=status]").textContent];"""
    assert browse(tmp_path / "r.html", script) == ["No pathway was called for a, b, c.", "No rows"]
