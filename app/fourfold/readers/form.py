"""A multipart body as fields. It stays in memory, so that no upload touches the disk."""

import logging
from io import BytesIO
from itertools import count
from typing import Any

from python_multipart.multipart import File, FormParser, parse_options_header

from fourfold.errors import InputError, within
from fourfold.readers.json_text import parse_json
from fourfold.schemas.upload import FILE_FIELDS, FileForm, Uploaded

MOST_PARTS = 5000

# Its warnings quote bytes of the request.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def parse_form(body: bytes, content_type: str, schema: type[FileForm]) -> dict[str, object]:
    kind, parameters = parse_options_header(content_type)
    if kind.lower() != b"multipart/form-data" or b"boundary" not in parameters:
        message = "Send the file as a multipart form, for example with curl -F file=@rows.csv."
        raise InputError("invalid_form", message, "file")
    form: dict[str, Any] = {}
    parts, ended = count(1), []

    repeatable = schema.repeatable()

    def add(field: bytes | None, content: bytes, file_name: bytes | None = None) -> None:
        name = (field or b"").decode()
        if next(parts) > MOST_PARTS:
            raise InputError("invalid_form", f"The form has more than {MOST_PARTS:,} parts.")
        if name in form and name not in repeatable:
            raise InputError("duplicate_key", "is in the form more than once.", name)
        # Browsers and Swagger send the fields that were left empty too.
        if not (content or file_name or name == "file"):
            return
        # An unknown field may be a misnamed file, so it stays bytes until it is refused.
        value: object = content
        if name in FILE_FIELDS:
            value = Uploaded((file_name or b"").decode(errors="replace")[-200:], content)
        elif name == "options":
            with within(name):
                value = parse_json(content)
        elif name in schema.model_fields:
            value = content.decode()
        if name in repeatable:
            form.setdefault(name, []).append(value)
        else:
            form[name] = value

    def add_file(part: File) -> None:
        assert isinstance(part.file_object, BytesIO)
        add(part.field_name, part.file_object.getvalue(), part.file_name)

    try:
        parser = FormParser(
            "multipart/form-data",
            on_field=lambda part: add(part.field_name, part.value or b""),
            on_file=add_file,
            on_end=lambda: ended.append(True),
            boundary=parameters[b"boundary"],
            config={"MAX_MEMORY_FILE_SIZE": len(body)},
        )
        parser.write(body)
    except InputError:
        raise
    except ValueError:
        ended.clear()
    if not ended:
        raise InputError("invalid_form", "The form is malformed, cut short, or not in UTF-8.")
    return form
