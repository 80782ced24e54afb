"""sweep.csv as users save it, and the report that is made from it."""

import contextlib
import importlib.util
import io
import sys
import unittest
from dataclasses import replace
from pathlib import Path

from cuda_labs.assignment import SCRIPTS, Assignment
from cuda_labs.errors import Failure
from cuda_labs.report.drawing import require_matplotlib
from cuda_labs.report.report import is_outdated
from cuda_labs.report.traffic import explain
from cuda_labs.report.writer import Writer
from cuda_labs.student.author import Author
from cuda_labs.student.folder import Folder
from cuda_labs.sweep.findings import Findings
from cuda_labs.sweep.plan import load_plan
from cuda_labs.sweep.results import Timing, read_results, save_counts, save_row
from toy_assignment import ToyTest

# The format of the first release. Every later one must read it.
SAVED = """\
problem,block,status,runs,median_ms,min_ms,max_ms,copy_ms,note,grid,program,input,device,host,date
100 × 20,4,ok,3,1234.500000,1200.000000,1300.000000,2.000000,,25x5,toy,in.csv,Toy Card,node7,2026-01-02
100 × 20,8,ok,3,0.500000,0.400000,0.600000,2.000000,,13x3,toy,in.csv,Toy Card,node7,2026-01-02
100 × 20,16,ok,3,0.750000,0.700000,0.800000,2.000000,,7x2,toy,in.csv,Toy Card,node7,2026-01-02
100 × 20,32,refused,0,,,,,too many resources,,toy,in.csv,Toy Card,node7,2026-01-02
"""
AUTHOR = Author("Last-First", (), "")
needs_matplotlib = unittest.skipUnless(
    importlib.util.find_spec("matplotlib"), "reports: this Python has no matplotlib (PYTHON= names another)"
)


class SweepFileTest(ToyTest):
    def rows(self, content=SAVED):
        (self.dir / "sweep.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_results(self.dir / "sweep.csv", self.plan)


class SweepFile(SweepFileTest):
    def test_it_is_read_however_a_spreadsheet_saves_it(self):
        german = SAVED.replace(",", ";").replace("0.", "0,").replace("2.", "2,").replace("1234.", "1.234,")
        lines = SAVED.splitlines()
        for name, content in {
            "as written": SAVED,
            "Windows": SAVED.replace("\n", "\r\n").encode("cp1252"),
            "UTF-8 with a mark": "\ufeff" + SAVED,
            "Unicode text": SAVED.replace(",", "\t").encode("utf-16"),
            "decimal commas": "sep=;\n" + german,
            "other number formats": SAVED.replace("1234.500000", '"1,234.5"')
            .replace("0.500000", "5.00E-01")
            .replace(",8,", ",8.00,"),
            "a title, a remark and empty rows": f"My sweep,,\n\n{SAVED},,,\nfastest,8\n",
            "a column of one's own": "\n".join(f"mine,{line}" for line in lines),
        }.items():
            with self.subTest(name):
                self.assertEqual(
                    [(row.problem, *row.shape, row.ms.get("median")) for row in self.rows(content)],
                    [("100 × 20", *pair) for pair in ((4, 1234.5), (8, 0.5), (16, 0.75), (32, None))],
                )

    def test_a_sweep_of_the_second_release_opens_whole(self):
        saved = (SCRIPTS / "tests" / "second-release" / "sweep.csv").read_bytes()
        plan, path = load_plan(Assignment(SCRIPTS.parent / "tiled-matmul")), self.dir / "sweep.csv"
        path.write_bytes(saved)
        rows = read_results(path, plan)
        self.assertEqual([row.shape for row in rows], [(4,), (8,), (16,), (8,), (16,), (32,)])
        self.assertEqual((rows[1].median, rows[1].ms["cpu"]), (46.644585, 0.788584))
        self.assertEqual((rows[1].counted_on, rows[1].counts["global_load_sectors"]), ("N = 128", 65536))
        self.assertTrue(rows[1].output.endswith("| Test PASSED"))
        save_row(path, plan, rows[1])
        self.assertEqual(path.read_bytes(), saved)

    def test_what_cannot_be_read_is_named(self):
        unclear = 'problem,block,status,runs,median_ms,min_ms,max_ms,device\np,4,ok,1,"1,234",1,2000,card\n'
        for content, saying in (
            (SAVED.replace("median_ms", "time"), "no column median_ms"),
            (SAVED.replace("0.500000", "fast"), "sweep.csv:3: median_ms is 'fast'"),
            (SAVED.replace("0.500000", '"0,5"'), "sweep.csv:3: median_ms is '0,5'"),
            (SAVED.replace("0.500000", "5"), "between min_ms and max_ms"),
            (SAVED.replace(",16,", ",8,"), "block = 8 has two rows that differ"),
            (SAVED.replace("toy", "other"), "a sweep of other"),
            (unclear, "decimals or thousands"),
            (b"PK\3\4", "save it as CSV"),
        ):
            with self.subTest(saying), self.assertRaises(Failure) as raised:
                self.rows(content)
            self.assertIn(saying, str(raised.exception))

    def test_text_that_looks_like_a_formula_stays_text(self):
        rows = [replace(self.rows()[0], input="=1+1", code="'@mine")]
        (self.dir / "sweep.csv").unlink()
        save_row(self.dir / "sweep.csv", self.plan, rows[0])
        self.assertEqual(self.columns("input", "code"), [("'=1+1", "''@mine")])
        self.assertEqual(read_results(self.dir / "sweep.csv", self.plan), rows)


class Sentences(SweepFileTest):
    def test_they_follow_the_figures_in_any_order_of_rows(self):
        findings = Findings(self.plan, self.rows()[::-1])
        self.assertEqual(
            findings.best(), ["The best time is 0.500 ms, with block = 8 (0.400 to 0.600 ms in 3 runs)."]
        )
        self.assertIn("rises again to 0.750 ms at block = 16 (1.50 times the best)", findings.effects()[0])
        self.assertIn("are as expected", findings.verdict({"block": [8, 16]}))
        self.assertIn("not as expected: the best is block = 8", findings.verdict({"block": [16, 32]}))
        self.assertEqual(findings.verdict({}), "The assignment names no expected range.")
        self.assertEqual(findings.left_out(), ["The shape block = 32 was refused: too many resources."])

    def test_a_tie_and_an_unfinished_sweep_are_owned_up_to(self):
        self.assertIn(
            "overlaps with that of block = 16",
            Findings(self.plan, self.rows(SAVED.replace("0.7000", "0.5500"))).best()[0],
        )
        self.assertIn("only 2 of its 3 shapes", Findings(self.plan, self.rows()[:2]).left_out()[0])

    def test_two_devices_make_no_report(self):
        with self.assertRaisesRegex(Failure, "mixes devices: cpu and Toy Card"):
            Findings(self.plan, self.rows(SAVED.replace("Toy Card", "cpu", 1)))

    def test_one_parameter_varies_while_the_other_is_at_its_best(self):
        times = {(1, 1): 9, (1, 2): 8, (2, 1): 3, (2, 2): 2}
        rows = [
            Timing("p", shape, "ok", 1, dict.fromkeys(("median", "min", "max"), ms))
            for shape, ms in times.items()
        ]
        rows[0] = replace(rows[0], runs=3, ms={"median": 9, "min": 8.1, "max": 9.9})
        findings = Findings(replace(self.plan, parameters={"G": "", "S": ""}), rows)
        self.assertEqual(
            findings.effects(),
            [
                "With S = 2, the time falls from 8.00 ms at G = 1 (4.00 times the best) to 2.00 ms at G = 2. "
                "With G = 2, the time falls from 3.00 ms at S = 1 (1.50 times the best) to 2.00 ms at S = 2."
            ],
        )
        matrix = findings.tables({})[0]
        self.assertEqual((matrix.rows[0], matrix.bold), (["1", "9.00 ± 10.0%", "8.00"], {(1, 2)}))

    def test_counts_are_saved_and_explain_idle_lanes_and_saved_loads(self):
        rows = self.rows()
        for row, requests, sectors, lanes in zip(rows, (200, 100, 100), (8000, 2000, 2200), (50, 100, 100)):
            row.counted_on = "a small toy"
            row.counts = {
                "global_load_requests": requests,
                "global_load_sectors": sectors,
                "global_store_sectors": 0,
            }
            row.counts |= {"active_lanes_percent": lanes, "contrast_load_sectors": 4 * sectors}
            save_counts(self.dir / "sweep.csv", self.plan, row)
        plan = replace(self.plan, contrast={"name": "--slow"})
        ((figures, sentences),) = explain(Findings(plan, read_results(self.dir / "sweep.csv", plan)))
        self.assertEqual(figures.rows[0], ["4", "50%", "200", "8,000", "40.0"])
        self.assertRegex(sentences[0], "16 of a warp's 32 lanes.* 50% .* 100% with block = 16.* 2.0 times")
        self.assertIn("75% fewer with block = 8 and 10% more with block = 16", sentences[1])
        self.assertIn("--slow and block = 16, the same loads fetch 8,800 sectors: 4.0 times", sentences[2])

    def test_a_ratio_divides_sums_of_times(self):
        table = Findings(self.plan, self.rows()).tables({"share": [["copy"], ["median", "copy"]]})[0]
        self.assertEqual(table.rows[1], ["8", "13 × 3", "0.500", "0.400 – 0.600", "2.00", "0.800"])


class Report(SweepFileTest):
    def setUp(self):
        super().setUp()
        self.write("report.md", "# Times\n\n{setup}\n\n{plot}\n\n{table}\n")

    def pages(self, text, content=SAVED, author=AUTHOR):
        require_matplotlib()
        writer = Writer(Assignment(self.dir), author, Findings(self.plan, self.rows(content)))
        writer.write(text, Path("report.md"))
        return writer.pages.pages

    def report(self, *options, **more):
        return self.run_program(
            SCRIPTS / "cuda-labs", "report", ".", *options, program=sys.executable, **more
        )

    @needs_matplotlib
    def test_the_page_has_the_card_the_input_and_the_measured_line(self):
        (page,) = self.pages(self.read("report.md"))
        texts = [text.get_text() for text in page.texts]
        self.assertLessEqual({"Last-First", "Toys 101", "Toy Card", "node7", "in.csv", "0.500"}, set(texts))
        self.assertNotIn("CPU", "".join(texts))
        (axes,) = page.axes
        self.assertEqual(axes.lines[0].get_xydata().tolist(), [[4, 1234.5], [8, 0.5], [16, 0.75]])
        self.assertEqual(
            (axes.get_xlabel(), axes.get_ylabel()), ("block side", "kernel time (ms, log scale)")
        )

    @needs_matplotlib
    def test_long_text_stays_on_its_pages_and_each_says_cpu(self):
        pages = self.pages(
            f"{'many words ' * 500}\n\n{'x' * 300}\n\n{{verdict}}", SAVED.replace("Toy Card", "cpu")
        )
        self.assertEqual(len(pages), 2)
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        for page in pages:
            page.set_dpi(288)
            renderer = FigureCanvasAgg(page).get_renderer()
            self.assertIn("Measured on the CPU, not on a GPU", [text.get_text() for text in page.texts])
            for box in (text.get_window_extent(renderer) for text in page.texts):
                self.assertTrue(box.x1 / 4 < 612 - 50 and box.y0 / 4 > 30, box)
        texts = "".join(text.get_text() for page in pages for text in page.texts)
        self.assertEqual((texts.count("many"), texts.count("neither confirm")), (500, 1))

    @needs_matplotlib
    def test_cells_are_not_taken_for_markup(self):
        (page,) = self.pages("**On** {input}", SAVED.replace("in.csv", "`a` **b** {card} $^$"))
        self.assertIn(r" `a` **b** {card} \$^\$", [text.get_text() for text in page.texts])

    @needs_matplotlib
    def test_what_is_not_set_is_named_at_its_line(self):
        text = "<!-- a\nb -->\nFine: `$x$`, a[i][j], k<<<g, b>>>, $5 or $6.\nBut $n^2$ and\n{tabel}\n\n"
        text += "| a | b |\n| 1 | 2 |\n\n- x<sup>2</sup>\n  ~~y~~[^1]\n\n```\nopen"
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.pages(text)
        expected = {4: "TeX", 5: "{tabel}", 7: "a table", 10: "HTML", 11: "struck-out", 13: "no ```"}
        for line, words in [*expected.items(), (11, "footnote")]:
            self.assertRegex(said.getvalue(), f"(?m)^report.md:{line}: warning: .*{words}")
        self.assertEqual(said.getvalue().count("warning"), 7)

    @needs_matplotlib
    def test_a_picture_and_a_table_are_drawn(self):
        from matplotlib.image import imsave

        imsave(self.dir / "my run.png", [[0, 1, 1], [1, 1, 0]], cmap="gray")
        text = f"![The run]({self.dir}/my%20run.png)\n\n| What | Why |\n|---|---|\n| `tile` | {'long ' * 80}|"
        (page,) = self.pages(text)
        self.assertEqual(page.axes[0].images[0].get_array()[:, :, 0].tolist(), [[0, 1, 1], [1, 1, 0]])
        texts = [text.get_text() for text in page.texts]
        self.assertLessEqual({"The run", "What", "Why", "tile"}, set(texts))
        self.assertEqual(("".join(texts).count("long"), "".join(texts).count("|")), (80, 0))
        for name, why in (("absent.png", "No such file"), ("report.md", "not a PNG or a JPEG")):
            self.assertRaisesRegex(Failure, why, self.pages, f"![]({self.dir / name})")

    @needs_matplotlib
    def test_a_pdf_of_ones_own_is_kept_and_ours_knows_when_it_is_outdated(self):
        self.rows()
        path, folder = self.dir / "Last-First-report.pdf", Folder(Assignment(self.dir), self.dir, None)
        self.write(path.name, "%PDF mine")
        self.assertFalse(is_outdated(path, folder, AUTHOR))
        self.report("--name", "Last-First")
        self.assertEqual(self.read("Last-First-report.1.pdf"), "%PDF mine")
        self.assertFalse(is_outdated(path, folder, AUTHOR))
        self.assertTrue(is_outdated(path, folder, replace(AUTHOR, professor="Someone")))
        self.write("report.md", "other text")
        self.assertTrue(is_outdated(path, folder, AUTHOR))

    def test_what_is_missing_is_named(self):
        self.assertIn("run `make sweep`", self.report("--name", "Last-First", status=1).stderr)
        self.rows()
        done = self.report("--name", "Last-First", status=1, env=self.without_matplotlib())
        self.assertIn("needs matplotlib", done.stderr)
        for name in ("", "Last", "Last-", "-Last-First", "../Last-First", "Last-First\n"):
            self.assertIn("NAME=", self.report(f"--name={name}", status=2).stderr)
        self.assertIn("backslash", self.report("--name=A-B", "--professor=C\\", status=2).stderr)
        self.assertEqual(list(self.dir.glob("*.pdf")), [])
