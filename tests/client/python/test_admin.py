"""The SDK's side of backups: paths, open files, progress and refusals."""

import io

import pytest

from sixhop import AlreadyExistsError, InvalidArgumentError, _admin


@pytest.fixture
def docs(docs, ids, vectors):
    docs.upsert(ids, vectors, [{"n": n} for n in range(len(ids))])
    return docs


def test_a_round_trip_through_a_path(
    db, docs, shared_server, through_each_client, tmp_path, monkeypatch
):
    monkeypatch.setattr(_admin, "CHUNK_BYTES", 5000)
    path, written, read = tmp_path / "docs.backup", [], []

    def backup(client):
        return client.collection("docs").backup(path, progress=written.append)

    def restore(client):
        return client.restore("copy", str(path), progress=read.append)

    assert through_each_client(backup, shared_server.address) == 1000
    assert through_each_client(restore, shared_server.address).name == "copy"
    assert sum(written) == sum(read) == path.stat().st_size
    copy = db.collection("copy")
    assert list(copy.scroll()) == list(docs.scroll())
    verification = copy.verify()
    assert (verification.problems, verification.point_count) == ([], 1000)


def test_a_refused_restore_leaves_nothing(db, docs):
    file = io.BytesIO()
    docs.backup(file)
    whole = file.getvalue()
    with pytest.raises(AlreadyExistsError):
        db.restore("docs", io.BytesIO(whole))
    for cut in (whole[:-1], b""):
        with pytest.raises(InvalidArgumentError):
            db.restore("copy", io.BytesIO(cut))
    assert db.restore("copy", io.BytesIO(whole)).count() == 1000


def test_server_info(db, docs):
    info = db.server_info()
    assert info.simd_target == docs.describe().simd_target
    assert info.disk_bytes > 0
