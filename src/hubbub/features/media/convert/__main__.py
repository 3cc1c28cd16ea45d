"""Takes a file and its type, writes the sizes beside it, and prints a Converted or the reason for refusing."""

import os
import resource
import sys
from pathlib import Path

import msgspec

from hubbub.core.errors import Problem
from hubbub.features.media.convert import images
from hubbub.features.media.formats import VIDEO_TYPES, Converted

CPU_SECONDS = 120
MEMORY_BYTES = 3 << 30
NICENESS = 5


def _convert(source: Path, content_type: str) -> Converted:
    if content_type not in VIDEO_TYPES:
        return images.convert(source, content_type)
    from hubbub.features.media.convert import videos  # Images are not worth FFmpeg's start-up time.

    return videos.convert(source, content_type)


def main(source: str, content_type: str) -> None:
    os.nice(NICENESS)
    for limit, most in ((resource.RLIMIT_CPU, CPU_SECONDS), (resource.RLIMIT_DATA, MEMORY_BYTES)):
        if resource.getrlimit(limit)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(limit, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    images.block_other_decoders()
    result: Converted | str
    try:
        result = _convert(Path(source), content_type)
    except Problem as problem:
        result = str(problem)
    sys.stdout.buffer.write(msgspec.json.encode(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
