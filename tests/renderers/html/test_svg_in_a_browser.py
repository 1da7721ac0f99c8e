"""A browser draws an SVG figure's text itself, in the fonts that the file embeds."""

import io

import numpy as np
from films import render
from PIL import Image


def test_the_text_is_drawn_in_embedded_fonts_just_where_its_outlines_lie(browser, tmp_path):
    words = ("--title", "Tower AV", "--caption", "Ω → 三", "--size", "1200x900")
    svg = render("stacky/original", *words, "-o", tmp_path / "figure.svg")
    with browser.new_page(viewport={"width": 1200, "height": 900}) as page:

        def shown():
            return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"), int)

        page.goto(svg.as_uri())
        states = page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))")
        as_text = shown()
        page.evaluate("document.querySelectorAll('text').forEach(text => text.remove())")
        blank = shown()
        page.evaluate("document.querySelector('style').remove()")
        as_outlines = shown()
    assert len(states) >= 3 and set(states) == {"loaded"}
    ink, gaps = (np.abs((as_text - other).reshape(300, 3, 400, 3).mean(axis=(1, 3))) for other in (blank, as_outlines))
    assert (ink > 60).sum() > 40 and gaps.max() < 60
