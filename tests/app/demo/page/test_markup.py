import pytest

from app.demo.page.markup import render


def test_tables_and_folds_are_kept_and_markers_are_hidden():
    html = render("<details><summary>More</summary>\n\n| A |\n|--:|\n| 1 |\n\n</details>\n\n<!-- marker -->")
    assert html.startswith("<details><summary>More</summary>\n<table>")
    assert "marker" not in html


@pytest.mark.parametrize(
    "text",
    [
        "<script>hello()</script>",
        "a <img src=x onerror=hello()> b",
        "<details ontoggle=hello() open>",
        "</div></article>",
        "<scr<!-- -->ipt>",
        "<!-- never closed",
        "[link](javascript:hello())",
    ],
)
def test_other_html_stays_text(text):
    assert "<" not in str(render(text)).replace("<p>", "").replace("</p>", "")
