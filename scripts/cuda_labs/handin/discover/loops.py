"""A program's own answer on the CPU takes minutes at a large size, and a judge of launches needs none."""

from __future__ import annotations

import re

from ..sources import COMMENT_OR_STRING, LAUNCH, blanked, closing, device_functions, is_source

SUMS_PRODUCTS = r"\+=[^;]*\*|\bfmaf?\s*\(|(\S+?)\s*=\s*\1\s*\+[^;]*\*"
MATTERS = r"\bfor\b|\bwhile\b|\bcuda|\brand"


def without_sums_of_products(file: str, content: bytes) -> bytes:
    """Each innermost loop of the host that sums products never starts."""
    text = content.decode("latin-1")
    code = blanked(text, COMMENT_OR_STRING) if is_source(file) else ""
    on_the_device = [body for _, body in device_functions(code)]
    for loop in reversed(list(re.finditer(r"\bfor\s*\(", code))):
        after_head = code[closing(code, loop.end() - 1) + 1 :].lstrip()
        end = closing(after_head, 0) if after_head.startswith("{") else after_head.find(";")
        body = after_head[: min(end, 1000)]
        is_the_hosts = all(loop.start() not in span for span in on_the_device)
        if is_the_hosts and re.search(SUMS_PRODUCTS, body) and not re.search(f"{MATTERS}|{LAUNCH}", body):
            text = f"{text[: loop.start()]}while (0) {text[loop.start() :]}"
    return text.encode("latin-1")
