import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1300,900"),
]
DRIVER = """<script>
const $ = (query) => document.querySelector(query);
const cells = (id) => [...document.querySelectorAll(`#${id} tbody tr[aria-expanded]`)]
  .map((row) => [...row.children].map((cell) => cell.textContent));
const type = (id, text) => {
  $(`#${id} input`).value = text;
  $(`#${id} input`).dispatchEvent(new Event("input"));
};
Promise.all(Object.values(tables)).then(async () => { SCRIPT }).catch(String).then((result) => {
  document.body.dataset.result = JSON.stringify(result);
});
</script></body>"""


@pytest.fixture
def browse(tmp_path):
    """Open a page in Chromium, run a script once its tables are ready, and return its result."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    def run(page, script):
        driven = tmp_path / "driven.html"
        driver = DRIVER.replace("SCRIPT", script)
        driven.write_text(page.read_text("utf-8").replace("</body>", driver), "utf-8")
        options = [f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=60000"]
        options += ["--enable-logging=stderr", "--dump-dom", driven.as_uri()]
        done = subprocess.run(
            [chromium, *FLAGS, *as_root, *options], capture_output=True, text=True, check=True
        )
        assert "CONSOLE" not in done.stderr, done.stderr
        return json.loads(html.unescape(re.search(r'<body data-result="(.*?)"', done.stdout)[1]))

    return run
