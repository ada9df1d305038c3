"""The Python API, run on a server."""

import sys
import time
from collections.abc import Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import orjson

from fourfold.calls import Evaluator, Result
from fourfold.dataset.columns import RowIds
from fourfold.errors import InputError
from fourfold.limits import applied, in_python
from fourfold.operations import Operation
from fourfold.readers import packed
from fourfold.readers.decoded import ColumnSource, Decoded
from fourfold.report.reports import Reply
from fourfold.report.sections import Finding
from fourfold.schemas.options import Json
from fourfold.schemas.roles import ROLES, SETS_OF_COLUMNS
from fourfold.services.findings import by_importance

if TYPE_CHECKING:
    import httpx

BUSY = 503
USUAL_WAIT, LONGEST_WAIT = 2, 60
SERVERS_OWN_LIMITS = ("max_classes", "max_label_length", "max_groups", "max_models")


class Client(Evaluator):
    """The same calls, reports and errors as `fourfold.evaluate` and the rest, on a server.

    A busy server is tried again up to `retries` times. Other keywords go to `httpx.Client`, whose
    errors are raised when the server cannot be reached or stays busy.
    """

    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        *,
        timeout: float | None = 120,
        retries: int = 5,
        **httpx_options: Any,
    ) -> None:
        import httpx

        self._http = httpx.Client(base_url=url, timeout=timeout, **httpx_options)
        if api_key:
            self._http.headers["Authorization"] = f"Bearer {api_key.strip()}"
        self._retries = max(retries, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _run(
        self, operation: Operation[Result], fields: Json, table: ColumnSource | None
    ) -> Result:
        # The rows are prepared here only to check them: bad input then fails before anything is
        # sent, and the error can name a file's line. The server gets the columns as decoded.
        left_to_server = dict.fromkeys(SERVERS_OWN_LIMITS, sys.maxsize)
        with applied(in_python().model_copy(update=left_to_server)):
            prepared, decoded, fields = operation.read(fields, table)
        findings = prepared.dataset.origin.findings
        if not decoded.columns:
            return self._post(operation, orjson.dumps(fields), "application/json")
        body = packed.pack(_without_columns(fields, decoded), decoded.columns)
        reply = self._post(operation, body, packed.MEDIA_TYPE)
        # The server never saw the tables or the ids, so what is known of them is added here.
        if decoded.source:
            reply.source = decoded.source
        if findings:
            _add_findings(reply, findings)
        if decoded.ids:
            _name_mistakes(reply, decoded.ids)
        return reply

    def _post(self, operation: Operation[Result], body: bytes, media_type: str) -> Result:
        headers = {"Content-Type": media_type, "Accept": "application/json"}
        for retries_left in reversed(range(self._retries + 1)):
            response = self._http.post(operation.path, content=body, headers=headers)
            if response.status_code != BUSY or not retries_left:
                break
            retry_after = response.headers.get("Retry-After", "")
            seconds = int(retry_after) if retry_after.isdecimal() else USUAL_WAIT
            time.sleep(min(seconds, LONGEST_WAIT))
        _raise_for_problem(response, self._retries + 1)
        return operation.reply.from_dict(orjson.loads(response.content))


def _without_columns(fields: Json, decoded: Decoded) -> Json:
    """The options, and the models that the columns belong to."""
    request = {name: fields[name] for name in fields if name not in (*ROLES, "id", "where")}
    request |= {field: {} for field in SETS_OF_COLUMNS if fields.get(field)}
    if decoded.models:
        threshold = request.pop("threshold", None)
        request["models"] = [{"name": m.name, "threshold": threshold} for m in decoded.models]
    return request


def _add_findings(reply: Reply, findings: Mapping[str, str]) -> None:
    """They replace the server's findings of the same code, which cannot name a file's line."""
    for report in reply.models():
        own = [Finding(code=code, message=message) for code, message in findings.items()]
        others = [finding for finding in report.findings if finding.code not in findings]
        report.findings = by_importance(own + others)


def _name_mistakes(reply: Reply, ids: RowIds) -> None:
    """Put each listed row's id in place of the row number that the server gave it."""
    lists = [report.mistakes for report in reply.models()]
    lists += [each.regressions for each in getattr(reply, "comparisons", ())]
    mistakes = list(chain.from_iterable(filter(None, lists)))
    places = ids.places(int(each.id) for each in mistakes)
    for mistake in mistakes:
        if places:
            mistake.place = places[int(mistake.id)]
        mistake.id = ids.of_row(int(mistake.id))


def _raise_for_problem(response: "httpx.Response", tries: int) -> None:
    import httpx

    if response.status_code == BUSY:
        message = f"The server is still busy after {tries} tries. Try later, or raise retries."
        raise httpx.HTTPStatusError(message, request=response.request, response=response)
    is_ours = response.headers.get("Content-Type") == "application/problem+json"
    if response.is_client_error and is_ours:
        problem = response.json()
        error = InputError(problem["code"], problem["detail"])
        error.field, error.message = problem.get("field"), problem["detail"]
        error.remedies = problem.get("remedies", [])
        raise error
    response.raise_for_status()
