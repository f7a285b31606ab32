import subprocess

import pytest
from support.bundles import unwrapped, write_bundle
from support.commands import dabwright
from support.uploads import ROOT, remote_files

TOKEN = "dapi" + "0123456789abcdef" * 2
KEY = "-----BEGIN PRIVATE" + " KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n"
HOLDING = {
    ".env": "export DB_PASSWORD='planted-value'\n",
    "conf/prod.env": "URL=postgres://shop:planted-value@db/shop\n".encode("utf-16"),
    ".databrickscfg": "[DEFAULT]\nclient_secret = planted-value\n",
    ".netrc": "machine example.com login me password planted-value\n",
    "secrets.json": '{"api_key": "planted-value"}',
    "keys/deploy": KEY,
    "scratch.py": f'client(token="{TOKEN}")',
    "store.p12": b"\x30\x82",
}
HARMLESS = {
    ".env": "LOG_LEVEL=debug\nDB_PASSWORD=${FROM_VAULT}\nTOKEN=\n",
    ".env.example": "DB_PASSWORD=change-me\n",
    "secrets.py": "password = dbutils.secrets.get(scope, key)\n",
    "notes.md": "dapi" + "0" * 32,
}


@pytest.mark.parametrize("command", ["plan", "deploy", "sync"])
def test_each_is_named_and_nothing_goes_up(tmp_path, workspace, command):
    result = dabwright(write_bundle(tmp_path, "", HOLDING), command)
    assert result.status == 1
    assert all(f"{name} holds" in unwrapped(result.stderr) for name in HOLDING)
    assert "planted" not in result.stderr + result.stdout
    assert not remote_files(workspace, ROOT)


def test_files_without_credentials_go_up(tmp_path, workspace):
    assert dabwright(write_bundle(tmp_path, "", HARMLESS), "deploy").ok
    assert HARMLESS.keys() <= remote_files(workspace).keys()


@pytest.mark.parametrize(
    ("config", "is_meant"),
    [
        ("sync: {include: [conf/*.env]}", True),
        ("sync: {include: [conf, '**/*']}", False),
        ("resources: {jobs: {a: {name: a, description: '${workspace.file_path}/conf/a.env'}}}", True),
        ("resources: {jobs: {a: {name: a, description: '${workspace.file_path}/conf/a.env.txt'}}}", False),
    ],
)
def test_one_that_the_bundle_names_goes_up(tmp_path, workspace, config, is_meant):
    result = dabwright(write_bundle(tmp_path, config, {"conf/a.env": HOLDING[".env"]}), "deploy")
    assert (result.status == 0, "conf/a.env" in remote_files(workspace)) == (is_meant, is_meant)


@pytest.mark.parametrize("version", ["2", "4"])
def test_a_tracked_one_goes_up(tmp_path, workspace, version):
    root = write_bundle(tmp_path, "", {"conf/a.env": HOLDING[".env"], "conf/b.env": HOLDING[".env"]})
    for words, status in ((["init"], 1), (["add", "conf/a.env"], 1), (["add", "."], 0)):
        subprocess.run(["git", "-c", f"index.version={version}", *words], cwd=root, check=True, capture_output=True)
        assert dabwright(root, "deploy").status == status


def test_a_leading_slash_anchors_a_pattern_at_its_file(tmp_path, workspace):
    names = ("conf/a.txt", "conf/b.txt", "private/conf/a.txt", "docs/a.txt", "lib/docs/a.txt")
    files = {".gitignore": "/private\n/conf\n", **dict.fromkeys(names, "x")}
    assert dabwright(
        write_bundle(tmp_path, "sync: {include: [/conf/, '!/conf/b.txt'], exclude: [/docs]}", files), "deploy"
    ).ok
    assert remote_files(workspace).keys() & set(names) == {"conf/a.txt", "lib/docs/a.txt"}
