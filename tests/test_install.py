"""What needs an environment of its own: the installed package, and a generated client."""

import subprocess
import sys
import zipfile

import pytest

from tests.server import ROOT, serve

pytestmark = pytest.mark.install


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def programs(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv" / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module", params=["wheel", "git", "checkout"])
def installed(request, wheel, tmp_path_factory):
    """The programs of an environment with only fourfold in it, and a folder to run them in."""
    folder = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", folder / "venv")
    programs = folder / "venv" / "bin"
    package = {"wheel": [wheel], "git": [f"git+{ROOT.as_uri()}"], "checkout": ["--editable", ROOT]}
    pinned = ("--no-compile", "--constraint", ROOT / "requirements.lock")
    run(programs / "pip", "install", *pinned, *package[request.param])
    return programs, ROOT if request.param == "checkout" else folder


def test_the_wheel_ships_its_types_and_templates(wheel):
    templates = (ROOT / "app/fourfold/render/templates").rglob("*.*")
    expected = {"fourfold/py.typed", *(str(each.relative_to(ROOT / "app")) for each in templates)}
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("command", ["fourfold serve", "uvicorn app.main:app"])
def test_an_installed_copy_serves(installed, command, workers):
    programs, folder = installed
    program, argument = command.split()
    arguments = (argument, "--port={port}", f"--workers={workers}")
    with serve(str(programs / program), *arguments, cwd=folder) as server:
        assert "swagger-ui" in server.client.get("/docs").text
        assert server.client.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200
        counts = {"tp": 3, "fp": 1, "fn": 1, "tn": 5}
        report = server.client.post("/v1/evaluate/counts", json=counts).json()
        assert report["binary"]["recall"] == 0.75
        file = {"file": b"y_true,y_pred\n1,1\n"}
        assert "TP" in server.client.post("/v1/evaluate/file?format=html", files=file).text
        assert "<form" in server.client.get("/", headers={"Accept": "text/html"}).text


@pytest.fixture
def project(tmp_path):
    """A folder with the user's own app.py."""
    (tmp_path / "app.py").write_text("OWNER = 'user'\n")
    return tmp_path


def test_the_import_works_beside_a_users_app(installed, project):
    programs, _ = installed
    script = """if True:
        import fourfold, app
        report = fourfold.evaluate([1, 1, 0], [1, 0, 0])
        print(app.OWNER, report.binary.recall, "TP" in report.to_html())"""
    assert run(programs / "python", "-c", script, cwd=project).split() == ["user", "0.5", "True"]


@pytest.mark.parametrize("workers", [1, 2])
def test_the_command_serves_beside_a_users_app(installed, project, workers):
    programs, _ = installed
    command = (str(programs / "fourfold"), "serve", "--port={port}", f"--workers={workers}")
    with serve(*command, cwd=project, env={"PYTHONPATH": project}) as server:
        rows = {"y_true": [1, 1, 0], "y_pred": [1, 0, 0]}
        assert server.client.post("/v1/evaluate", json=rows).json()["binary"]["recall"] == 0.5


def test_a_generated_client_makes_calls(server, programs, tmp_path):
    run(programs / "pip", "install", "--no-compile", "openapi-python-client==0.29.1")
    (tmp_path / "openapi.json").write_text(server.client.get("/openapi.json").text)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate = "generate --path openapi.json --config config.json --meta none --fail-on-warning"
    run(programs / "openapi-python-client", *generate.split(), cwd=tmp_path)
    calls = f"""if True:
        from fourfold_client import Client
        from fourfold_client.api.evaluate import evaluate, evaluate_file
        from fourfold_client.models import EvaluateRequest, Upload
        from fourfold_client.types import File
        client = Client("{server.url}", httpx_args=dict(trust_env=False))
        body = EvaluateRequest(y_true=[1, 1, 0], y_pred=[1, 0, 0], confidence_level=0.9)
        print(evaluate.sync(client=client, body=body).binary.recall)
        upload = Upload(File(b"y_true,y_pred\\n1,1", "rows.csv"))
        print(evaluate_file.sync(client=client, body=upload).n)"""
    assert run(programs / "python", "-c", calls, cwd=tmp_path).split() == ["0.5", "1"]
