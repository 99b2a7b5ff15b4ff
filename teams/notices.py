from agents.models import Notice
from agents.outbox import Kind, Rendering, register, truncate_detail
from agents.outbox.compose import PREFIX
from agents.queries import vendor_of
from boards.queries import subscription_of
from teams.briefing import briefing
from teams.prompts import FIRST_PROMPT, role_prompt


@register
class Briefing(Kind):
    name = "briefing"
    wakes = False

    def render(self, notice: Notice, room: int) -> Rendering | None:
        if not subscription_of(notice.agent):
            return None
        return Rendering("Briefing", truncate_detail(briefing(notice.agent), room // 2, "coral-board status"))


@register
class FirstPrompt(Kind):
    """For a CLI whose command line has no place for one, or that would run it behind a dialog."""

    name = "first_prompt"

    def render(self, notice: Notice, room: int) -> Rendering | None:
        agent = notice.agent
        if agent.conversation_id:
            return None  # It has had a prompt, from a person or from a later start.
        if (vendor := vendor_of(agent)) and vendor.takes_first_prompt:
            return Rendering(FIRST_PROMPT.removeprefix(PREFIX))  # Its launch supplied the role.
        return Rendering(
            "You have just been launched", role_prompt(agent.seat.prompt, subscription_of(agent))
        )
