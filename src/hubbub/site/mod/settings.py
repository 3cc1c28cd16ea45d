"""A community's rules, settings and AutoModerator config."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import rules as limits
from hubbub.features.communities.models import CommunityType, Rule
from hubbub.features.membership import settings
from hubbub.features.moderation import editor
from hubbub.site.areas import Tab
from hubbub.site.formats import counted
from hubbub.site.forms import Form
from hubbub.site.mod.views import Done, View, show, submit
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

RULES = "/mod/{name:str}/rules"
SETTINGS = "/mod/{name:str}/settings"
AUTOMOD = "/mod/{name:str}/automod"


@get(RULES)
async def rules_form(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _about, name, "mod/rules.html")


@post(RULES)
async def save_rules(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        typed = [Rule(form.text(f"title{n}"), form.text(f"description{n}")) for n in range(limits.MAX_RULES)]
        for n, rule in enumerate(typed):
            if rule.description.strip() and not rule.title.strip():
                raise Invalid(f"title{n}", "Give this rule a title, or empty its details to delete it.")
        await settings.set_rules(request.stores, viewer, name, [r for r in typed if r.title.strip()])
        return Done("The rules are saved.")

    return await submit(request, act, _about, name, "mod/rules.html")


@get(SETTINGS)
async def settings_form(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _about, name, "mod/settings.html")


@post(SETTINGS)
async def save_settings(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        change = settings.SettingsChange(
            form.text("title"),
            form.text("description"),
            form.choice("type", CommunityType),
            form.checked("nsfw"),
            form.number("hide_scores_hours") or 0,
        )
        await settings.change_settings(request.stores, viewer, name, change)
        return Done("The settings are saved.")

    return await submit(request, act, _about, name, "mod/settings.html")


@get(AUTOMOD)
async def automod_form(
    request: SiteRequest, name: FromPath[str], version: FromQuery[int | None] = None
) -> Reply[Any]:
    return await show(request, _automod, name, version)


@post(AUTOMOD)
async def save_automod(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        saved = await editor.save_config(request.stores, viewer, name, form.text("yaml"))
        return Done(f"Saved, with {counted(saved.loaded, 'rule')} in force.", request.frame.path)

    return await submit(request, act, _automod, name, None)


@post(f"{AUTOMOD}/try")
async def try_automod(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    template, context = await _automod(request, viewer, name, None)
    try:
        trial = await editor.try_config(request.stores, viewer, name, form.text("yaml"))
    except Problem as problem:
        return await request.refuse(form, problem, template, viewer, **context)
    return await request.render(template, viewer, trial=trial, **context)


async def _about(request: SiteRequest, viewer: Viewer, name: str, template: str) -> View:
    community = await community_to_moderate(request.stores, viewer, name)
    most = {
        "rules": limits.MAX_RULES,
        "rule_title": limits.MAX_RULE_TITLE,
        "rule_description": limits.MAX_RULE_DESCRIPTION,
        "title": limits.MAX_TITLE,
        "description": limits.MAX_DESCRIPTION,
        "hours": limits.MAX_HIDE_SCORES_HOURS,
    }
    return View(template, {"community": community, "most": most})


async def _automod(request: SiteRequest, viewer: Viewer, name: str, version: int | None) -> View:
    config = await editor.read_config(request.stores, viewer, name, version)
    return View("mod/automod.html", {"config": config, "address": f"/mod/{name}/automod"})


ROUTES = [rules_form, save_rules, settings_form, save_settings, automod_form, save_automod, try_automod]
TABS = [
    Tab("mod", "Rules", "/mod/{name}/rules", order=50),
    Tab("mod", "AutoModerator", "/mod/{name}/automod", order=52),
    Tab("mod", "Settings", "/mod/{name}/settings", order=60),
]
