import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fourfold.api.examples import EXAMPLES


@pytest.mark.parametrize(
    ("operation", "name"),
    [(operation, name) for operation in EXAMPLES for name in EXAMPLES[operation]],
)
def test_every_example_runs_as_it_stands(http, operation, name):
    assert http.post(operation, **EXAMPLES[operation][name]["value"]).status_code == 200


@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_reply_outside_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        f"--checks={checks},response_schema_conformance",
        "--phases=examples,coverage,fuzzing",
        "--max-examples=40",
        "--seed=1",
        "--suppress-health-check=all",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-6000:]


@pytest.mark.browser
def test_try_it_out_works_with_no_internet(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/docs")
    route = page.locator("#operations-Evaluate-evaluate")
    route.locator(".opblock-summary-control").click()
    route.locator(".examples-select select").first.select_option("card_fraud")
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()

    reply = route.locator(".live-responses-table .highlight-code").inner_text()
    assert '"n": 284807' in reply
    assert "no_better_than_majority" in reply
    assert all(url.startswith((server.url, "data:")) for url in requested)


@pytest.mark.browser
def test_several_files_are_uploaded_from_swagger(server, page, tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.csv").write_text("id,y_true,y_pred\n1,1,1\n2,0,0\n")
    page.goto(f"{server.url}/docs")
    route = page.locator("#operations-Evaluate-compare_file")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    files = route.locator("tr[data-property-name=file]")
    for index, name in enumerate(("old", "new")):
        if files.locator("input[type=file]").count() <= index:
            files.get_by_role("button", name="Add").click()
        files.locator("input[type=file]").nth(index).set_input_files(tmp_path / f"{name}.csv")
    route.locator("tr[data-property-name=id] input[type=text]").fill("id")
    # Swagger takes in what was typed only after a pause.
    page.wait_for_timeout(500)
    route.get_by_role("button", name="Execute").click()

    reply = route.locator(".live-responses-table .highlight-code").inner_text()
    assert '"against": "old"' in reply


@pytest.mark.browser
def test_swaggers_file_picker(server, page):
    page.goto(f"{server.url}/docs")
    route = page.locator("#operations-Evaluate-evaluate_file")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.locator("tr[data-property-name=file] input[type=file]").set_input_files(
        {"name": "rows.csv", "mimeType": "text/csv", "buffer": b"y_true,y_pred\n1,1\n0,1\n"}
    )
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table .highlight-code")).to_contain_text('"n": 2')


@pytest.mark.browser
def test_swagger_downloads_a_document_under_its_own_extension(server, page):
    page.goto(f"{server.url}/docs")
    route = page.locator("#operations-Evaluate-evaluate_counts")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    for format, name in {
        "svg": "matrix.svg",
        "markdown": "report.md",
        "html": "report.html",
    }.items():
        route.locator("tr[data-param-name=format] select").select_option(format)
        route.get_by_role("button", name="Execute").click()
        link = route.get_by_role("link", name="Download file")
        expect(link).to_have_attribute("download", f"fourfold-{name}")


def test_every_example_has_the_layout_that_the_top_of_the_page_teaches(http):
    taught = re.findall(
        r"\| ([TF][PN]),", http.client.get("/openapi.json").json()["info"]["description"]
    )
    for operation in ("evaluate", "counts"):
        for example in EXAMPLES[operation].values():
            report = http.report(operation, **example["value"])
            # Rows with no answer are counted beside the matrix.
            if report["task"] == "binary" and "missing_prediction" not in example["value"]:
                counts = [count for row in report["confusion_matrix"]["counts"] for count in row]
                assert counts == [report["binary"][name.lower()] for name in taught]


def test_example_replies_are_real_and_every_upload_field_is_described(http):
    document = http.client.get("/openapi.json").json()
    responses = document["paths"]["/v1/evaluate"]["post"]["responses"]
    [first, *_] = EXAMPLES["evaluate"].values()
    assert responses["200"]["content"]["application/json"]["example"] == http.report(
        **first["value"]
    )
    refusal = http.refusal(y_true=[0] * 5, y_pred=[0] * 4)
    assert responses["422"]["content"]["application/problem+json"]["example"] == refusal
    forms = [s for name, s in document["components"]["schemas"].items() if name.endswith("Upload")]
    assert len(forms) == 4
    assert [
        n for form in forms for n, f in form["properties"].items() if "description" not in f
    ] == []
