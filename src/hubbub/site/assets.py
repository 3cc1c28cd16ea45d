"""The stylesheet, the script and the icon, each at an address that changes with its content."""

import hashlib
import re
from pathlib import Path
from typing import Any

from litestar import Request, get
from litestar.params import FromPath

from hubbub.core.errors import NotFound
from hubbub.web.replies import GZIPPED, Reply, accepts_gzip, gzip

_FOLDER = Path(__file__).with_name("static")
_COMMENT_OR_INDENT = re.compile(rb"^[ \t]*(?:/\*.*?\*/\n|//[^\n]*\n)?", re.MULTILINE | re.DOTALL)


class Asset:
    def __init__(self, name: str, content_type: bytes, pattern: str) -> None:
        """Joins the files that match `pattern`, in the order of their names."""
        source = b"\n".join(path.read_bytes() for path in sorted(_FOLDER.glob(pattern)))
        self.body = _COMMENT_OR_INDENT.sub(b"", source)
        self.name = name
        self.path = f"/static/{hashlib.sha256(self.body).hexdigest()[:10]}/{name}"
        self.gzipped = gzip(self.body, level=3)
        self.headers = [
            (b"content-type", content_type),
            (b"vary", b"accept-encoding"),
            (b"x-content-type-options", b"nosniff"),
        ]


STYLES = Asset("site.css", b"text/css; charset=utf-8", "css/*.css")
SCRIPT = Asset("site.js", b"text/javascript; charset=utf-8", "js/*.js")
ICON = Asset("icon.svg", b"image/svg+xml", "icon.svg")
_BY_NAME = {asset.name: asset for asset in (STYLES, SCRIPT, ICON)}


@get("/static/{digest:str}/{name:str}")
async def static_file(
    request: Request[Any, Any, Any], digest: FromPath[str], name: FromPath[str]
) -> Reply[Any]:
    asset = _BY_NAME.get(name)
    if asset is None:
        raise NotFound("file")
    # During an upgrade, a page may name another version's file. This one will do, but must not be kept.
    is_current = asset.path == f"/static/{digest}/{name}"
    lifetime = b"public, max-age=31536000, immutable" if is_current else b"no-store"
    headers = [*asset.headers, (b"cache-control", lifetime)]
    if accepts_gzip(dict(request.scope["headers"])):
        return Reply(200, [*headers, GZIPPED], asset.gzipped)
    return Reply(200, headers, asset.body)


ROUTES = [static_file]
