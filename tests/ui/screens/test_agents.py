from recall.agents import readiness
from recall.ui.screens.agents import AgentsScreen
from tests.ui.driving import showing


async def test_wiring_shows_what_is_left_to_do_and_reminders_go_on_and_off(db, home):
    async with showing(db.path, lambda: AgentsScreen("codex")) as ui:
        await ui.press("r")
        await ui.until("Wire Codex for your user, with reminders")
        await ui.press("enter")
        await ui.until("type /hooks")
        assert "! server, start hook, reminders" in ui.text

        await ui.press("r")
        await ui.until("without reminders")
        await ui.press("enter")
        assert readiness.wired(home)[0].parts == ("server", "start hook")
