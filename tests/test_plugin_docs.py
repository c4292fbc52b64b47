"""What a plugin's author reads is true of the code."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
MAIL = ROOT / "examples/wloop-plugin-mail"


def test_the_mail_plugin_and_its_tests_use_only_the_public_api():
    imported = set()
    for path in [*MAIL.glob("wloop_plugin_mail/**/*.py"), *MAIL.glob("tests/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module == "wloop":
                imported |= {f"wloop.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)

    ours = {name for name in imported if name.startswith(("wloop", "tests", "plugins"))}
    others = {name for name in ours if not name.startswith("wloop_plugin_mail")}
    assert others == {"wloop.api", "wloop.hookimpl"}
