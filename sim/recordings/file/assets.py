"""Assets in files: each is a chunk, which a recording holds once for as long as some run uses it."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ...core.assets import Asset
from ...core.columns import Arrays
from ...core.limits import MAX_ASSET_BYTES, MAX_ONE_ASSET_BYTES, check_asset_sizes
from . import schema
from .chunks import HEAD_BYTES, DamageError, claimed_bytes, pack, unpack
from .database import Database

_chunks: weakref.WeakKeyDictionary[Asset, bytes] = weakref.WeakKeyDictionary()


def pack_asset(asset: Asset) -> bytes:
    """An asset as a chunk. It is compressed once, however many runs are saved with it."""
    if (chunk := _chunks.get(asset)) is None:
        chunk = _chunks[asset] = pack(None, asset.arrays)
    return chunk


def unpack_asset(chunk: object, digest: str, limit_bytes: int) -> Asset:
    """The asset in a chunk. Raises `DamageError` if it has another digest, or would take over `limit_bytes`."""
    return checked_asset(unpack(chunk, limit_bytes=min(limit_bytes, MAX_ONE_ASSET_BYTES))[1], digest)


def checked_asset(arrays: Arrays, digest: str) -> Asset:
    """The asset made of arrays from a file. Raises `DamageError` unless they have the digest that the file claims."""
    asset = Asset(arrays)
    if asset.digest != digest:
        raise DamageError("an asset does not match its hash")
    return asset


class AssetTables:
    """The tables `assets` and `asset_uses` of one recording, which gains them with its first asset."""

    def __init__(self, database: Database) -> None:
        self._database = weakref.proxy(database)  # It owns this object, and must close its file once it is dropped.
        self._last_chunks: dict[str, bytes] = {}  # Neighbouring runs share most of their assets.
        self.name = str(database.shown_as)

    def size_bytes(self, digest: str) -> int:
        """The size that the file gives for an asset, without reading its arrays."""
        asset_id = self._column("id", digest)
        with (
            self._database.connected() as connection,
            connection.blobopen("assets", "chunk", asset_id, readonly=True) as chunk,  # SQL would read it whole.
        ):
            return claimed_bytes(chunk.read(HEAD_BYTES), len(chunk))

    def load(self, digest: str, limit_bytes: int) -> Asset:
        """Reads the asset of a digest."""
        return unpack_asset(self._column("chunk", digest), digest, limit_bytes)

    def chunks(self, digests: Sequence[str]) -> dict[str, bytes]:
        """One run's assets as they are stored, by digest. Each is checked, so that no other file inherits a forgery."""
        check_asset_sizes(self.name, (self.size_bytes(each) for each in digests if each not in self._last_chunks))
        chunks, room_bytes = {}, MAX_ASSET_BYTES
        for digest in digests:
            if (chunk := self._last_chunks.get(digest)) is None:
                chunk = self._column("chunk", digest)
                room_bytes -= unpack_asset(chunk, digest, room_bytes).size_bytes
            chunks[digest] = chunk
        self._last_chunks = chunks
        return chunks

    def set_uses(self, run_id: int, chunks: Mapping[str, bytes]) -> None:
        """Makes these the assets of a run: stores those that the file lacks, and drops those that no run uses now."""
        execute = self._database.execute
        with self._database.connected() as connection:
            if schema.version_of(connection) < schema.VERSION_WITH_ASSETS:
                if not chunks:
                    return
                schema.add_asset_tables(connection)
        before = {asset_id for (asset_id,) in execute("SELECT asset_id FROM asset_uses WHERE run_id = ?", run_id)}
        after = {self._put(digest, chunk) for digest, chunk in chunks.items()}
        for asset_id in after - before:
            execute("INSERT INTO asset_uses VALUES (?, ?)", run_id, asset_id)
        for asset_id in before - after:
            execute("DELETE FROM asset_uses WHERE run_id = ? AND asset_id = ?", run_id, asset_id)
            if not execute("SELECT 1 FROM asset_uses WHERE asset_id = ? LIMIT 1", asset_id):
                execute("DELETE FROM assets WHERE id = ?", asset_id)

    def _put(self, digest: str, chunk: bytes) -> int:
        """Stores an asset unless the file has it, and returns its id. A stored copy that differs is replaced."""
        execute = self._database.execute
        found = execute("SELECT id, chunk = ? FROM assets WHERE digest = ?", chunk, digest)
        if not found:
            execute("INSERT INTO assets (digest, chunk) VALUES (?, ?)", digest, chunk)
            return execute("SELECT last_insert_rowid()")[0][0]
        asset_id, is_same = found[0]
        if not is_same:  # It may be damaged, and a new run must not depend on that.
            execute("UPDATE assets SET chunk = ? WHERE id = ?", chunk, asset_id)
        return asset_id

    def _column(self, name: Literal["id", "chunk"], digest: str) -> Any:
        """What an asset's row holds, unchecked."""
        found = self._database.execute(f"SELECT {name} FROM assets WHERE digest = ?", digest)
        self._database.expect(bool(found), otherwise="an asset is missing")
        return found[0][0]
