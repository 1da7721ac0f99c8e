"""Finds the figures that a page of the manual gives beside its commands, and those of them that were not printed."""

import re

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)
_COMMAND = re.compile(r"^(playhead|python|pip|xvfb-run|\$) ", re.M)
# A number with decimals, a frame, or a film's length. A version, such as Python 3.11 or 0.2.2, is no figure.
_FIGURE = re.compile(r"(?<![\w.])(?<!\w-)(?<!Python )(?<!OpenGL )\d+\.\d+(?![.]?\d)|\bframe \d+|\d+ seconds")


def figures_beside_commands(page_text):
    """The lines of output that a page quotes, and the figures in the paragraphs just before and after its commands."""
    figures = []
    for block in _BLOCK.finditer(page_text):
        language, text = block.groups()
        is_output = language == "text" and not _COMMAND.search(text)
        is_run = language == "python" or (language in ("", "sh") and re.search(r"^playhead ", text, re.M))
        if is_output:
            figures += [" ".join(line.split()) for line in text.splitlines()]
        if is_output or is_run:
            before = page_text[: block.start()].rstrip().rpartition("\n\n")[2]
            after = page_text[block.end() :].lstrip().partition("\n\n")[0]
            for paragraph in (before, after):
                if not paragraph.startswith(("|", "#", "-", "```")) and not paragraph.endswith("```"):
                    figures += _FIGURE.findall(paragraph)
    return list(dict.fromkeys(figures))


def is_printed(figure, printed):
    """Whether the output has the figure. A number may be printed with more digits than the page gives."""
    if re.fullmatch(r"[\d.]+", figure):
        decimals = len(figure.partition(".")[2])
        return any(f"{float(number):.{decimals}f}" == figure for number in re.findall(r"\d+\.\d+", printed))
    if seconds := re.fullmatch(r"(\d+) seconds", figure):
        return any(round(float(length_s)) == int(seconds[1]) for length_s in re.findall(r"([\d.]+) s\)", printed))
    return re.search(rf"(?<!\d){re.escape(figure)}(?!\d)", " ".join(printed.split())) is not None
