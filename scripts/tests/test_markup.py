"""Markdown as students type it into report.md."""

import unittest

from cuda_labs.report.inline import spans
from cuda_labs.report.markup import Kind, blocks, table, unanswered
from cuda_labs.report.pages import BODY


def outline(text):
    return [(block.kind.name.lower(), block.text) for block in blocks(text)]


def as_tags(text):
    """Each run of one style, as <bi>…</> for bold italics, with c for code and a for a link."""
    parts = []
    for words, style in spans(text, BODY, {"card": "*A100*"}):
        looks = {"b": style.bold, "i": style.italic, "c": style.code, "a": style.link}
        tag = "".join(letter for letter, has in looks.items() if has)
        parts.append(f"<{tag}>{words}</>" if tag else words)
    return "".join(parts)


class Blocks(unittest.TestCase):
    def test_each_kind_is_found_at_its_line(self):
        text = (
            "<!-- a\n\nb -->\n# Top #\none\ntwo\n~~~cpp\n# x <!-- y\n\n y\n~~~\n{plot}\n\n> said\n\n***\n\n"
        )
        text += "Part\n----\n\n    a *= 2;\n    b;\n"
        self.assertEqual(
            [(block.line, block.kind, block.text) for block in blocks(text)],
            [
                (4, Kind.HEADING, "Top"),
                (5, Kind.PARAGRAPH, "one\ntwo"),
                (7, Kind.LISTING, "# x <!-- y\n\n y"),
                (12, Kind.PARAGRAPH, "{plot}"),
                (14, Kind.QUOTE, "said"),
                (16, Kind.RULE, ""),
                (18, Kind.HEADING, "Part"),
                (21, Kind.LISTING, "a *= 2;\nb;"),
            ],
        )

    def test_lists_nest_however_they_are_indented(self):
        for indent in ("  ", "   ", "    ", "\t"):
            text = "1. a\n>+ b\nmore\n>>* c\n>+ d\n\n>also a\n1. e\n10) f\n\nout of\n32. Next".replace(
                ">", indent
            )
            self.assertEqual(
                [(block.depth, block.label, " ".join(block.text.split())) for block in blocks(text)],
                [
                    (1, "1.", "a"),
                    (2, "◦", "b more"),
                    (3, "•", "c"),
                    (2, "◦", "d"),
                    (1, "", "also a"),
                    (1, "2.", "e"),
                    (1, "10)", "f"),
                    (0, "", "out of 32. Next"),
                ],
            )

    def test_a_table_with_any_spaces_around_its_lines(self):
        lines = ["A | B", "|:--|--:|", "1 | a \\| b | `c|d`", "| 2 |"]
        rows = [["A", "B", ""], ["1", "a | b", "`c|d`"], ["2", "", ""]]
        for form in ("{}\n", "{}  \n", "{}\t\n", "    {} \n", "{}\u00a0\n"):
            before, found, after = blocks("Times:\n" + "".join(map(form.format, lines)) + "\nx | y")
            self.assertEqual((before.text, after.text), ("Times:", "x | y"))
            self.assertEqual(table(found.text), (rows, [False, True, False]))

    def test_a_picture_stands_by_itself(self):
        text = 'See ![a](b (1).png "title") and `![x](y)`'
        self.assertEqual(
            outline(text), [("paragraph", "See"), ("picture", "a"), ("paragraph", "and `![x](y)`")]
        )
        self.assertEqual(blocks(text)[1].file, "b (1).png")

    def test_a_question_needs_words_of_the_students_own(self):
        text = "# A?\n<!-- hint -->\n{best} {effects}\n# B?\n## Part\nYes.\n# C?\n# Notes\nx\n# D?\n"
        self.assertEqual([heading.text for heading in unanswered(text)], ["A?", "C?", "D?"])


class Inline(unittest.TestCase):
    def test_styles(self):
        for text, expected in {
            "*a* and _b c_, **d**, __e f__": "<i>a</> and <i>b c</>, <b>d</>, <b>e f</>",
            "***a*** *b **c*** **d *e* `f*`**": "<bi>a</> <i>b </><bi>c</> <b>d </><bi>e</><b> </><bc>f*</>",
            "[the guide](https://x.org/a_b_(c)).": "<a>the guide</> (https://x.org/a_b_(c)).",
            "<https://x.org>, https://x.org/_a_.": "<a>https://x.org</>, <a>https://x.org/_a_</>.",
            "a\n  b  \nc<br>d \\*e\\* &lt; {card}": "a b\nc\nd *e* < *A100*",
        }.items():
            self.assertEqual(as_tags(text), expected)

    def test_formulas_and_cuda_names_keep_their_signs(self):
        for text in (
            "2*N*N, a * b * c, (a+b)*(c+d)*e, 2**10 and 2**20",
            "float *a, float *b, float** c, float** d",
            "__global__, __syncthreads() and __shared__ with d_in and d_out",
            "table[i](x), k<<<grid, block>>>(a && b);",
        ):
            self.assertEqual(as_tags(text), text)
