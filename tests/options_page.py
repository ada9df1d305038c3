"""Writes docs/options.md from the schemas. `make format` runs it."""

from fourfold.schemas.help import by_topic, keywords_of
from fourfold.schemas.options import Options
from fourfold.schemas.requests import EvaluateRequest
from tests.server import ROOT

PAGE = ROOT / "docs/options.md"
INTRODUCTION = """# Columns and options

Each is a field in JSON, a keyword in Python, and a flag of the command (`y_true` is `--y-true`).
In an upload, columns, `positive_label` and the fields for files are form fields. The rest go in
`options` as JSON.
`null` is the same as leaving one out. One that cannot apply is refused, and never ignored.

<!-- `make format` writes this page from the schemas. -->
"""


def options_page():
    described = {name: field.description for name, field in Options.model_fields.items()}
    lines = [INTRODUCTION]
    for topic, own in by_topic(described | keywords_of(EvaluateRequest)):
        lines += [f"## {topic}", "", "| Name | Meaning |", "| --- | --- |"]
        for name, text in own.items():
            cell = " ".join(text.split()).replace("|", r"\|")
            default = getattr(Options.model_fields.get(name), "default", None)
            if isinstance(default, str | int) and default is not False:
                cell += f" Default: `{default}`."
            lines.append(f"| `{name}` | {cell} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(options_page())
