"""The manual's PyTorch code runs as it is written."""

import manual
import pytest

pytest.importorskip("torch", reason="scripts/test_torch.sh runs the PyTorch tests")


@pytest.mark.parametrize("page", manual.select_python_pages(torch=True))
def test_python(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.run_python(page)
