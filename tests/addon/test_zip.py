"""The `archive` fixture has already passed Blender's own validation."""

import hashlib
import json
import tomllib
import zipfile
from pathlib import PurePosixPath

import spheredrag


def test_the_zip_holds_the_add_on_and_its_core_and_nothing_else(archive):
    with zipfile.ZipFile(archive) as contents:
        files = [PurePosixPath(name) for name in contents.namelist() if not name.endswith("/")]
        manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())
    assert manifest["version"] == spheredrag.__version__
    assert {file.parts[0] for file in files} == {
        *("__init__.py", "blender_manifest.toml", "LICENSE", "core", "spheredrag_addon")
    }
    assert {file.name for file in files if file.suffix not in (".py", ".json")} == {
        *("blender_manifest.toml", "LICENSE", "requirements.txt", "uv.txt", "layer.glsl")
    }


def test_the_repository_index_offers_the_zip(archive):
    (entry,) = json.loads(archive.with_name("index.json").read_text())["data"]
    assert entry["archive_url"] == f"./{archive.name}"
    assert entry["archive_hash"] == f"sha256:{hashlib.sha256(archive.read_bytes()).hexdigest()}"
