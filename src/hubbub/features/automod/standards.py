"""The `standard:` conditions. Each is one search check: its key and its options."""

from collections.abc import Mapping, Sequence

Standards = Mapping[str, tuple[str, Sequence[str]]]


def _domains(names: str) -> tuple[str, list[str]]:
    return "domain", names.split()


STANDARDS: Standards = {
    "image hosting sites": _domains(
        "500px.com artstation.com deviantart.com deviantart.net flic.kr flickr.com fav.me gfycat.com giphy.com "
        "gyazo.com i.redd.it ibb.co imageshack.com imageshack.us imgbb.com imgbox.com imgur.com instagram.com "
        "photobucket.com pinimg.com postimg.cc postimg.org prnt.sc puu.sh smugmug.com staticflickr.com "
        "tenor.com tinypic.com twimg.com twitpic.com"
    ),
    "direct image links": ("url (regex)", [r"\.(?:jpe?g|png|gifv?)(?:\?\S*)?$"]),
    "video hosting sites": _domains(
        "dailymotion.com gfycat.com liveleak.com mediacru.sh vid.me vimeo.com worldstarhiphop.com youtu.be youtube.com"
    ),
    "streaming sites": _domains("azubu.tv hitbox.tv livestream.com twitch.tv ustream.tv"),
    "crowdfunding sites": _domains(
        "crowdfunder.co.uk crowdrise.com fundly.com fundrazr.com givesendgo.com gofund.me gofundme.com igg.me "
        "indiegogo.com justgiving.com kck.st kickstarter.com patreon.com pledgemusic.com ulule.com youcaring.com"
    ),
    "meme generator sites": _domains(
        "9gag.com cheezburger.com diylol.com ifunny.co imgflip.com livememe.com makeameme.org memecenter.com "
        "memecrunch.com memedad.com memedroid.com memegen.com memegenerator.net memeful.com qkme.me quickmeme.com"
    ),
    "facebook links": ("url+body (regex)", [r"facebook\.com", r"fb\.com", r"fb\.me", r"fbcdn\.net"]),
    "amazon affiliate links": ("url+body (regex)", [r"(?:amazon|amzn)\.(?:com|co\.uk|ca)\S*?[?&;]tag="]),
}
