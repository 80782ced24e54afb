"""The page of `--html`, in Chromium. The expected cells follow from the kernels."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser
from programs import ROOT, ProgramTest, slow

MARKUP = "</script><img src=x onerror=alert(1)> <!-- &amp; @SCRIPT@ @DATA@"
SOURCE = f"""__global__ void flip(const float* in, float* out) {{
    __shared__ float tile[32][32];
    const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32;
    tile[y][x] = in[y * 64 + left + x];  // {MARKUP}
    __syncthreads();
    out[y * 64 + left + x] = tile[x][y] + tile[x][y];
}}
__global__ void spread(float* big) {{ big[(blockIdx.x * 256 + threadIdx.x) * 2] = 1; }}
__global__ void first_four(float* out) {{
    __shared__ float few[4];
    if (threadIdx.x < 4) few[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = few[0];
}}
int main() {{
    float *in, *out;
    cudaMalloc(&in, 64 * 32 * 4); cudaMalloc(&out, 1 << 20); cudaMemset(in, 0, 64 * 32 * 4);
    flip<<<2, dim3(32, 32)>>>(in, out);
    first_four<<<1, 8>>>(out);
    spread<<<512, 256>>>(out);
}}
"""
IN, TILE, OUT = range(3)


@slow
@unittest.skipUnless(CHROMIUM, "needs chromium")
class PageTest(ProgramTest):
    program = ROOT / "scripts" / "cuda-labs"

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.pages = Path(scratch.name)
        (cls.pages / "lab.cu").write_text(SOURCE)
        for words in (
            ["trace", "--kernel", "flip", "--element", "out[100]", "--html", "trace.html"],
            ["profile", "--html", "profile.html", "--json", "profile.json"],
            ["profile", "--json", "plain.json"],
        ):
            command, variables = [cls.program, *words, "lab.cu"], {**os.environ, "NVCC": "none"}
            subprocess.run(command, cwd=cls.pages, env=variables, check=True, capture_output=True)
        cls.browser = Browser(cls.pages / "chromium")
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.browser.open(self.pages / "trace.html")

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)

    def assert_shows(self, thread, tile, source):
        self.assertIn(f"last written by thread {thread}", self.browser.all("#thread")[0])
        self.assertEqual(self.browser.all("td.read", "title"), [source, tile])
        self.assertEqual(self.browser.all("td.read"), ["", "2"])

    def test_it_opens_at_the_element_and_a_click_moves_on(self):
        self.assert_shows("(4,1) of block 1", "tile[4][1]", "in[100]")
        self.assertEqual(self.browser.all("td.staged", "title"), ["in[289]"])
        self.browser.click(f"#cell-{OUT}-{5 * 64 + 7}")
        self.assert_shows("(7,5) of block 0", "tile[7][5]", "in[327]")
        self.browser.click(f"#cell-{IN}-3")
        self.assertEqual(self.browser.all("#thread, td.read"), ["No thread wrote in[3]."])

    def test_colours_tell_blocks_or_warps(self):
        def colours():
            cells = f"#cell-{OUT}-0, #cell-{OUT}-31, #cell-{OUT}-32, #cell-{OUT}-64"
            found = self.browser.all(cells, "style.background")
            return [found.index(colour) for colour in found]

        self.assertEqual(colours(), [0, 0, 2, 0])
        self.browser.press("Tab")
        self.browser.press("ArrowDown")
        self.assertEqual(colours(), [0, 0, 2, 3])

    def tab_to(self, test):
        for _ in range(20):
            self.browser.press("Tab")
            if self.browser.ask(f"document.activeElement.{test}"):
                return
        self.fail(f"no Tab leads to {test}")

    def test_the_keyboard_reaches_lines_and_cells(self):
        self.tab_to("matches('button') && document.activeElement.textContent.includes('out[')")
        self.browser.press("Enter")
        self.assertEqual(
            self.browser.all(".banks:first-of-type .bank", "children.length - 1"), [32] + [0] * 31
        )
        self.assertIn("32 wavefronts where 1 would do", self.browser.all("#requests p")[1])
        self.assertEqual(self.browser.all(".sector", "children.length"), [8] * 4)
        self.tab_to("ariaLabel === 'out'")
        for key in "ArrowDown", "ArrowLeft":
            self.browser.press(key)
        self.assert_shows("(3,2) of block 1", "tile[3][2]", "in[163]")

    def test_source_text_stays_text(self):
        self.assertIn(SOURCE.split("\n")[3], self.browser.all("#source button")[0])
        self.assertEqual(self.browser.all("img"), [])

    def test_a_profile_has_each_kernel_and_says_what_it_leaves_out(self):
        self.browser.open(self.pages / "profile.html")
        self.browser.press("Tab")
        self.browser.press("End")
        self.assertEqual(self.browser.all("h1"), ["spread, launch 1: 512 blocks of 256 threads"])
        self.assertIn("shows it in part", self.browser.all("#notes")[0])
        self.assertIn("Only a part is shown", self.browser.all("#arrays")[0])
        self.browser.click("#source button")
        self.assertEqual(self.browser.all(".sector", "querySelectorAll('.used').length"), [4] * 8)
        self.tab_to("ariaLabel === 'big'")
        self.browser.press("End")
        self.assertEqual(self.browser.all("#thread"), ["No thread on this page wrote big[262143]."])

    def test_a_page_changes_no_count(self):
        self.assertEqual(*((self.pages / name).read_text() for name in ("profile.json", "plain.json")))

    def test_a_page_replaces_no_source(self):
        source = self.write("lab.cu", SOURCE)
        self.assert_refused("profile", "--html", source, status=2, saying="--html would overwrite lab.cu")
