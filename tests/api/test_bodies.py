"""How bodies are read, and the limits on them."""

import gzip
import json

import pytest

from tests.callers import OverHttp
from tests.server import serve

BODY = json.dumps({"y_true": ["é", "b"], "y_pred": ["é", "é"]}, ensure_ascii=False)
GZIP = {"Content-Encoding": "gzip"}


def post(http, content, headers=None):
    return http.client.post("/v1/evaluate", content=content, headers=headers)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_whatever_the_content_type(http, encoding, kind):
    report = http.accepted(post(http, BODY.encode(encoding), {"Content-Type": kind}))
    assert report["confusion_matrix"]["labels"] == ["b", "é"]


def test_gzip_in_several_members(http):
    packed = gzip.compress(BODY[:9].encode()) + gzip.compress(BODY[9:].encode())
    assert http.accepted(post(http, packed, GZIP))["n"] == 2


@pytest.mark.parametrize(
    ("content", "headers", "code"),
    [
        (b"", None, "invalid_json"),
        (b'{"y_true": [1,]}', None, "invalid_json"),
        (b'{"y_true": ["\xff"]}', None, "invalid_json"),
        (b'{"y_true": ["\\ud800"]}', None, "invalid_json"),
        (b"[" * 100_000, None, "invalid_json"),
        (b'{"y_true": [' + b"9" * 100_000 + b"]}", None, "invalid_json"),
        (b'{"y_true": [1], "y_pred": [1], "y_pred": [0]}', None, "duplicate_key"),
        (BODY.encode(), GZIP, "invalid_encoding"),
        (gzip.compress(BODY.encode())[:-4], GZIP, "invalid_encoding"),
    ],
    ids=range(9),
)
def test_unreadable_bodies(http, content, headers, code):
    assert http.refused(post(http, content, headers), 400)["code"] == code


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ('"y_pred": [0]', "duplicate_key"),
        ('"y_pr\\u0065d": [0]', "duplicate_key"),
        ('"require": [{"score": "recall", "min": 0, "min": 1}]', "duplicate_key"),
        ('"labels": [0, {"a": 1, "a": 1}]', "duplicate_key"),
        ('"slices": {"a:b": ["c:d"], "a:b": ["e"]}', "duplicate_key"),
        ('"slices": {"a:b": ["c:d"]}', None),
        ('"require": [{"score": "recall", "min": 0}]', None),
    ],
)
def test_duplicate_keys_in_a_large_body(http, rest, code):
    response = post(http, f'{{"y_true": [1], "y_pred": [1], {rest}{" " * 2**20}}}'.encode(), None)
    assert response.json().get("code") == code


@pytest.mark.parametrize("encoding", ["br", "deflate", "gzip, br"])
def test_an_unsupported_encoding_is_told_the_supported_one(http, encoding):
    response = post(http, BODY, {"Content-Encoding": encoding})
    assert http.refused(response, 415)["code"] == "unsupported_encoding"
    assert response.headers["Accept-Encoding"] == "gzip"
    paths = http.client.get("/openapi.json").json()["paths"]
    assert "415" in paths["/v1/evaluate"]["post"]["responses"]


def test_the_body_must_be_an_object(http):
    assert "JSON object" in http.refused(post(http, "[1, 2]"))["detail"]


@pytest.mark.parametrize(
    ("y_pred", "code"),
    [
        (lambda: [None] * 10**6, "invalid_label"),
        (lambda: [row / 10**6 for row in range(10**6)], "invalid_label"),
        (lambda: [f"row-{row}" for row in range(200_000)], "too_many_classes"),
        (lambda: list(range(200_000)), "too_many_classes"),
        (lambda: ["x" * 20_000], "label_too_long"),
    ],
)
def test_large_mistakes_get_small_errors(http, y_pred, code):
    assert http.refusal(y_true=[0], y_pred=y_pred())["code"] == code


def test_many_unknown_fields_get_a_small_error(http):
    fields = {"\x01" * 5000 + str(number): 1 for number in range(1000)}
    assert http.refusal(**fields)["code"] == "unknown_field"


def test_unknown_routes_and_methods_are_problems(http):
    assert http.refused(http.client.get("/v2"), 404)["code"] == "not_found"
    assert http.refused(http.client.get("/v1/evaluate"), 405)["code"] == "method_not_allowed"


@pytest.fixture(scope="module")
def limited():
    limits = {"BODY_BYTES": 300_000, "ROWS": 5, "CLASSES": 3, "LABEL_LENGTH": 4}
    with serve(env={f"FOURFOLD_MAX_{name}": value for name, value in limits.items()}) as server:
        yield OverHttp(server.client)


def test_too_many_bytes_however_they_come(limited):
    fits = BODY.encode().ljust(300_000)
    assert limited.accepted(post(limited, fits))["n"] == 2
    for response in (
        post(limited, fits + b" "),
        post(limited, iter([fits, b" "])),
        post(limited, gzip.compress(fits + b" "), GZIP),
    ):
        assert limited.refused(response, 413)["code"] == "body_too_large"


def test_limits_come_from_the_environment(limited):
    assert limited.report(y_true=["abcd", *"bbcc"], y_pred=[*"bbbcc"])["n"] == 5
    assert limited.refusal(y_true=[0] * 6, y_pred=[0] * 6)["code"] == "too_many_rows"
    assert "row ids" in limited.refusal(y_true=[0, 1], y_pred=[2, 3])["detail"]
    assert limited.refusal(y_true=["abcde"], y_pred=["a"])["code"] == "label_too_long"
    assert limited.refusal(y_true=[[]] * 70_000)["code"] == "too_many_values"


def test_a_batch_cannot_ask_for_an_endless_reply(limited):
    batch = {"instances": [{"y_true": [0, 1], "y_pred": [2, 1], "scores": "all"}] * 100}
    assert limited.refused(limited.client.post("/invocations", json=batch))["field"] == "instances"
