"""hone report, as a browser draws it."""

import shutil
import subprocess
from collections import defaultdict
from html.parser import HTMLParser

import pytest
from workloads import write

BROWSER = shutil.which("chromium-headless-shell")
HOSTILE = "<!--<script></script><img src=x onerror=alert(1)>{{script}}"
NAME = "<img src=x>"


class Page(HTMLParser):
    """The text and the tags of each section, once the page's script has run."""

    def __init__(self, file):
        super().__init__()
        self.text, self.tags, self.section = defaultdict(str), defaultdict(list), None
        # Its sandbox cannot start as root or in most containers.
        options = ["--no-sandbox", "--disable-gpu", "--enable-logging=stderr", "--dump-dom"]
        done = subprocess.run(
            [BROWSER, *options, file.as_uri()], capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        assert "CONSOLE" not in done.stderr  # Script errors and refusals by the page's policy.
        self.feed(done.stdout)

    def handle_starttag(self, tag, attrs):
        if tag in ("header", "section"):
            self.section = dict(attrs).get("id", tag)
        assert not any("NaN" in value or "Infinity" in value for _, value in attrs if value)
        self.tags[self.section].append(tag)

    def handle_data(self, data):
        self.text[self.section] += data


@pytest.mark.skipif(not BROWSER, reason="chromium-headless-shell is not installed")
def test_a_report_draws_every_section_and_hostile_text_stays_text(hone, api, tmp_path):
    edits = {
        'name = "twice"': f'name = "{NAME}"\ndescription = "{HOSTILE}"',
        'name = "modes"': f'name = "{NAME}"',
        "[buffers.x]": '[cost]\nflops = "n"\nbytes = "8 * n"\n[buffers.x]',
        "MODE = [0, 1, 2]": f'MODE = [0, 1, 2]\nTAG = ["{NAME}"]',
        "n = 65533": "n = 1000",
    }
    folder = write(tmp_path / "w", mode1=f'#error "{HOSTILE}"', edits=edits)
    hone("tune", folder, "--size=n=500", "--trials=1")
    hone("pin", folder, "--size=n=500")
    hone("tune", folder, "--size=n=700", "--trials=1")
    hone("tune", folder)

    pages = api.pages("ListWinners", study={"workload": NAME}, page_size=1)
    assert [[winner.sizes["n"] for winner in page.winners] for page in pages] == [
        [1000, 700],
        [500],
    ]
    data = hone("report", folder)
    assert len(data["trials"]) == 3

    assert hone.run("report", folder, cwd=tmp_path).stdout == "wrote _img_src_x_.html\n"
    page = Page(tmp_path / "_img_src_x_.html")
    for section in ("roofline", "finalists", "progress", "parameters"):
        assert page.tags[section].count("circle") >= 2, section
    assert page.tags["sizes"].count("circle") == 3
    assert "pinned" in page.text["sizes"]
    assert "MODE=" + data["profile"]["best"]["params"]["MODE"] in page.text["summary"]
    assert data["profile"]["findings"][0] in page.text["findings"]
    assert "Peak bandwidth" in page.text["device"]
    omissions = data["profile"]["omissions"]
    assert omissions.get("timings", "Host to host") in page.text["stages"]
    assert omissions.get("execution_stats", "Divergent branches") in page.text["counters"]

    assert HOSTILE in page.text["header"]
    assert HOSTILE in page.text["failures"]
    assert f"TAG={NAME}" in page.text["summary"]
    tags = [tag for found in page.tags.values() for tag in found]
    assert (tags.count("img"), tags.count("script")) == (0, 2)
    for word in ("undefined", "NaN", "[object"):
        assert not [name for name, text in page.text.items() if name and word in text]
