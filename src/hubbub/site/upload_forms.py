"""Forms with files. Each file goes to the media store as it arrives, and is never held in memory."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from hubbub.core.errors import Invalid, Problem, TooLarge
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.media import uploads
from hubbub.features.media.formats import IMAGE_TYPES, MAX_IMAGE_BYTES, MEGABYTE
from hubbub.features.media.models import MAX_IMAGES, Media
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web import multipart_forms
from hubbub.web.bodies import body_chunks
from hubbub.web.requests import MAX_BODY_BYTES

FILE_FIELD = "file"
MAX_FORM_BYTES = MAX_IMAGES * MAX_IMAGE_BYTES + MAX_BODY_BYTES
MAX_SHOWN_NAME = 80
PICTURE_LIMITS = {"image_bytes": MAX_IMAGE_BYTES, "types": ",".join(IMAGE_TYPES)}


class UploadForm(NamedTuple):
    form: Form
    files: list[Media | None]  # In the order sent, with None for each that was refused.
    problem: Problem | None  # Why the first of those was.


async def read_upload_form(request: SiteRequest, viewer: Viewer, *, most_files: int) -> UploadForm:
    """A refused file does not stop the reading, so the rest of the form is kept.

    The route must set `request_max_body_size=None`.
    """
    gate.enforce(gate.refusal_to_write(viewer))
    fields: list[tuple[str, str]] = []
    files: list[Media | None] = []
    problem: Problem | None = None
    room = MAX_BODY_BYTES
    content_type = request.headers.get("content-type", "")
    async for part, content in multipart_forms.parts(body_chunks(request), content_type, MAX_FORM_BYTES):
        if not part.filename:
            value, room = await _text(content, room)
            fields.append((part.name, value))
            continue
        fields.append((part.name, part.filename))
        try:
            if len(files) >= most_files:
                raise Invalid(FILE_FIELD, f"There are too many files; the limit is {most_files}.")
            files.append(await uploads.receive_unannounced(request.stores, viewer.id, content))
        except Problem as refusal:
            files.append(None)
            refusal.args, refusal.field = (f"{part.filename[:MAX_SHOWN_NAME]}: {refusal}",), FILE_FIELD
            problem = problem or refusal
    return UploadForm(Form(fields, request.scope["path"]), files, problem)


async def read_until_file(request: SiteRequest) -> Form:
    """The fields before the first file, from someone who may upload nothing. A damaged form gives what it had."""
    fields: list[tuple[str, str]] = []
    room = MAX_BODY_BYTES
    content_type = request.headers.get("content-type", "")
    with suppress(Problem):
        async for part, content in multipart_forms.parts(body_chunks(request), content_type, MAX_FORM_BYTES):
            if part.filename:
                break
            value, room = await _text(content, room)
            fields.append((part.name, value))
    return Form(fields, request.scope["path"])


async def _text(content: AsyncIterator[bytes], room: int) -> tuple[str, int]:
    """A field's value, and the bytes that are left for the others."""
    value = bytearray()
    async for chunk in content:
        value += chunk
        if len(value) > room:
            raise TooLarge(f"The form's text is over the limit of {MAX_BODY_BYTES // MEGABYTE} MB.")
    return value.decode(errors="replace"), room - len(value)


def at_file(problem: Problem) -> Problem:
    """Features name the upload by its id, and the form by its field."""
    if problem.field == "media_id":
        problem.field = FILE_FIELD
    return problem
