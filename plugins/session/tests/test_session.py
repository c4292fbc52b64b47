import pytest

from wloop_plugin_session.keys import session_key, workspace_key

UUID = "3fa85f64-5717-4562-b3fc-2c963f66afa6"


@pytest.mark.parametrize(
    ("text", "key"), [(UUID.upper(), UUID), (UUID[:8], None), (f"{UUID}\n", None)]
)
def test_session_keys(text, key):
    assert session_key(text) == key


@pytest.mark.parametrize("text", ["/src/My API", "//src/./My API/", "/src//My API"])
def test_a_workspace_has_one_spelling(text):
    assert workspace_key(text) == "/src/My API"


@pytest.mark.parametrize("text", ["", "/", "src/api", "~/api", "/src/../api", "/src/a\nb"])
def test_what_names_no_workspace(text):
    assert workspace_key(text) is None
