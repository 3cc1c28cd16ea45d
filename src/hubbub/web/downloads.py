"""The export, as both interfaces send it."""

from litestar.response import Stream

from hubbub.features.privacy import export
from hubbub.web.requests import HubbubRequest

ZIP = "application/zip"


async def export_reply(request: HubbubRequest) -> Stream:
    viewer = await request.member()
    headers = {
        "cache-control": "private, no-store",
        "content-disposition": f'attachment; filename="{export.file_name(viewer)}"',
        "x-content-type-options": "nosniff",
    }
    return Stream(
        await export.begin(request.stores, viewer), headers=headers, media_type=ZIP, status_code=200
    )
