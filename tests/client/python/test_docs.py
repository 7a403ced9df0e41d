import re

import pytest

from tests.e2e.server import ROOT


@pytest.mark.parametrize(
    ("page", "printed"),
    [("python.md", "{'year': 2020}"), ("integrations.md", "Tides follow the Moon.")],
)
def test_the_code_on_a_page_runs(db, shared_server, capsys, page, printed):
    text = (ROOT / "docs" / page).read_text().replace("127.0.0.1:6606", shared_server.address)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert printed in capsys.readouterr().out
