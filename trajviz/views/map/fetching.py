"""Tiles from a server. Nothing here runs until the user turns the online basemap on."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtNetwork import QNetworkAccessManager, QNetworkDiskCache, QNetworkReply, QNetworkRequest

from trajviz.version import __version__
from trajviz.workspace import home
from trajviz_engine.core.errors import InputError
from trajviz_engine.maps.tiles import MOST_TILE_BYTES, MOST_TILES, Tile

_TIMEOUT_MILLISECONDS = 15_000
_RETRY_SECONDS = 30
_DISK_BYTES = 200_000_000


def tile_url(address: str, tile: Tile) -> QUrl:
    for name, number in zip("zxy", tile):
        if f"{{{name}}}" not in address:
            raise InputError(
                "A tile address holds {z}, {x} and {y}, as in https://example.org/{z}/{x}/{y}.png."
            )
        address = address.replace(f"{{{name}}}", str(number))
    url = QUrl(address.replace("{s}", "a").replace("{r}", ""))
    if url.scheme() not in ("http", "https") or not url.host():
        raise InputError("A tile address starts with https:// or http:// and a server's name.")
    return url


class TileServer(QObject):
    """One address. Qt's disk cache keeps tiles for as long as the server's headers allow."""

    changed = Signal()

    def __init__(self, parent: QObject, address: str) -> None:
        tile_url(address, (0, 0, 0))
        super().__init__(parent)
        self.address = address
        self.tiles: dict[Tile, bytes] = {}
        self.failure = ""
        self._replies: dict[Tile, QNetworkReply] = {}
        self._failed: dict[Tile, float] = {}
        cache = QNetworkDiskCache(self)
        cache.setCacheDirectory(str(home() / "tiles"))
        cache.setMaximumCacheSize(_DISK_BYTES)
        self._network = QNetworkAccessManager(self)
        self._network.setCache(cache)
        self._network.setTransferTimeout(_TIMEOUT_MILLISECONDS)
        self._agent = f"trajviz/{__version__} (desktop trajectory explorer)"

    @property
    def busy(self) -> bool:
        return bool(self._replies)

    def want(self, tiles: Sequence[Tile]) -> None:
        """Ask for those of these tiles that are missing, and for no others any more."""
        for tile in self._replies.keys() - set(tiles):
            self._replies.pop(tile).abort()
        now = time.monotonic()
        self._failed = {tile: when for tile, when in self._failed.items() if now - when < _RETRY_SECONDS}
        for tile in tiles:
            if tile in self.tiles:
                self.tiles[tile] = self.tiles.pop(tile)
            elif tile not in self._replies and tile not in self._failed:
                request = QNetworkRequest(tile_url(self.address, tile))
                request.setHeader(QNetworkRequest.KnownHeaders.UserAgentHeader, self._agent)
                reply = self._replies[tile] = self._network.get(request)
                reply.readyRead.connect(partial(self._limit, reply))
                reply.finished.connect(partial(self._finish, tile, reply))
        for tile in list(self.tiles)[: -2 * MOST_TILES]:
            del self.tiles[tile]

    def _limit(self, reply: QNetworkReply) -> None:
        if reply.bytesAvailable() > MOST_TILE_BYTES:
            reply.abort()

    def _finish(self, tile: Tile, reply: QNetworkReply) -> None:
        reply.deleteLater()
        if self._replies.get(tile) is not reply:
            return
        del self._replies[tile]
        if reply.error() == QNetworkReply.NetworkError.NoError:
            self.tiles[tile], self.failure = bytes(reply.readAll().data()), ""
        else:
            status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute)
            self._failed[tile] = time.monotonic()
            self.failure = (
                f"the server answered {status}" if status and status >= 300 else reply.errorString()
            )
        self.changed.emit()
