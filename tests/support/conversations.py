"""Running a turn on a real CLI, and finding out what its model was given."""


def run_turn(agent, script):
    """Run the directives as one prompt, and return the text of the turn's last model request."""
    lab = agent.coral.lab
    marker = f"finished-{len(lab.model_calls())}"
    lab.on(f"^{marker}$", f"{script} [[say {marker.upper()}]]")
    agent.prompt(marker)
    agent.shows(marker.upper(), 120)
    agent.wait_for("idle", 60)
    return get_conversation(lab, marker)


def get_conversation(lab, prompt):
    return lab.model_calls(prompt)[-1]["text"]


def count_unread(coral):
    """Return the unread count of the board's first member, without moving its cursor."""
    session_id = coral.api.get("board/team/subscribers")[0]["session_id"]
    return coral.api.get("board/team/messages/check", session_id=session_id)["total"]
