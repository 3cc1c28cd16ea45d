"""AWS Signature Version 4 for one case: a link that takes a PUT of an exact length.

The storage library signs only the host, and such a link would take 5 GB from whoever holds it.
"""

import hashlib
import hmac
from datetime import datetime
from urllib.parse import parse_qsl, quote, urlencode, urlsplit


def bound_to_size(link: str, size: int, signed_at: datetime, secret_key: str) -> str:
    """Signs a pre-signed PUT `link` afresh. It lasts as long as that did, counted from `signed_at` in UTC."""
    address = urlsplit(link)
    fields = dict(parse_qsl(address.query))
    del fields["X-Amz-Signature"]
    key_id, _, *rest = fields["X-Amz-Credential"].rsplit("/", 4)
    scope = [f"{signed_at:%Y%m%d}", *rest]
    moment, signed_headers = f"{signed_at:%Y%m%dT%H%M%SZ}", "content-length;host"
    fields |= {
        "X-Amz-Credential": "/".join([key_id, *scope]),
        "X-Amz-Date": moment,
        "X-Amz-SignedHeaders": signed_headers,
    }
    query = urlencode(sorted(fields.items()), quote_via=quote)
    headers = f"content-length:{size}\nhost:{address.netloc}\n"
    request = "\n".join(["PUT", address.path, query, headers, signed_headers, "UNSIGNED-PAYLOAD"])
    digest = hashlib.sha256(request.encode()).hexdigest()
    signature = f"AWS4{secret_key}".encode()
    for step in (*scope, "\n".join([fields["X-Amz-Algorithm"], moment, "/".join(scope), digest])):
        signature = hmac.digest(signature, step.encode(), "sha256")
    return address._replace(query=f"{query}&X-Amz-Signature={signature.hex()}").geturl()
