"""The sitemap and robots.txt."""

from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import quote
from xml.etree import ElementTree

from litestar import get
from litestar.params import QueryParameter

from hubbub.features.search import public
from hubbub.features.search.public import Address
from hubbub.site.requests import SiteRequest
from hubbub.site.syndication import documents
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

Tick = Annotated[int, QueryParameter(ge=0, le=public.LAST_TICK)]

_XML = documents.surface(b"application/xml; charset=utf-8")
_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_NOT_FOR_CRAWLERS = ("/do/", "/go/", "/poll/", "/search", "/login", "/signup")
_FIXED = (Address("/"), Address("/r/all"), Address("/communities"))


@get("/robots.txt")
async def robots(request: SiteRequest) -> Reply[Any]:
    """Every comment links to its actions, which would multiply a crawler's visits for nothing."""
    rules = "".join(f"Disallow: {path}\n" for path in _NOT_FOR_CRAWLERS)
    text = f"User-agent: *\n{rules}\nSitemap: {request.frame.origin}/sitemap.xml\n"
    headers = [(b"content-type", b"text/plain; charset=utf-8"), (b"cache-control", b"public, max-age=3600")]
    return Reply(200, headers, text.encode())


@get("/sitemap.xml")
async def sitemap(request: SiteRequest) -> Reply[Any]:
    """One list while the site is small, and then an index of lists."""
    stores, origin = request.stores, request.frame.origin

    async def build() -> Page:
        bounds = await stores.part(public.PostFiles).bounds()
        if len(bounds) == 1:
            posts = await public.post_addresses(stores, *bounds[0])
            return _listed(origin, [*_FIXED, *await public.community_addresses(stores), *posts])
        files = ["/sitemap-communities.xml", *(f"/sitemap-posts.xml?start={a}&end={b}" for a, b in bounds)]
        return _listed(origin, map(Address, files), "sitemapindex", "sitemap")

    return await documents.serve(request, _XML, build)


@get("/sitemap-communities.xml")
async def of_communities(request: SiteRequest) -> Reply[Any]:
    stores, origin = request.stores, request.frame.origin

    async def build() -> Page:
        return _listed(origin, [*_FIXED, *await public.community_addresses(stores)])

    return await documents.serve(request, _XML, build)


@get("/sitemap-posts.xml")
async def of_posts(request: SiteRequest, start: Tick, end: Tick) -> Reply[Any]:
    stores, origin = request.stores, request.frame.origin

    async def build() -> Page:
        return _listed(origin, await public.post_addresses(stores, start, end))

    return await documents.serve(request, _XML, build)


def _listed(origin: str, addresses: Iterable[Address], root_tag: str = "urlset", tag: str = "url") -> Page:
    root = ElementTree.Element(root_tag, xmlns=_NAMESPACE)
    for path, changed_at in addresses:
        entry = ElementTree.SubElement(root, tag)
        ElementTree.SubElement(entry, "loc").text = origin + quote(path, "/?&=")
        if changed_at:
            ElementTree.SubElement(entry, "lastmod").text = changed_at.isoformat(timespec="seconds")
    return documents.document(ElementTree.tostring(root, "utf-8", xml_declaration=True))


ROUTES = [robots, sitemap, of_communities, of_posts]
