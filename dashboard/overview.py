"""Every live agent and board, as the sidebar and the home page show them."""

from dataclasses import dataclass, field
from functools import cached_property

from agents.models import Agent
from boards.models import Board, RemoteSubscription
from boards.queries import boards
from boards.remotes.queries import followed, place_of, remote_boards
from core.heartbeat import terminal_worker_is_up
from dashboard.needs import Need, needs
from dashboard.waiting import Tree, count_omitted_roots, trees
from health.graph import Graph, graph_of
from health.models import HealthSettings
from health.queries import master_is_on
from health.snapshot import Snapshot, snapshots
from teams.queries import live_agents


@dataclass
class Group:
    """The agents of one board, here or on another server, or those that are on none."""

    board: Board | None = None
    remote: RemoteSubscription | None = None
    agents: list[Agent] = field(default_factory=list)
    team: Snapshot | None = None

    @property
    def key(self) -> str:
        return f"remote-{self.remote.pk}" if self.remote else str(self.board and self.board.pk)

    @property
    def is_checked(self) -> bool:
        return bool(self.team and self.team.settings.on and self.team.master_on)

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.team) if self.team else Graph([])

    @property
    def blockers(self) -> list[Tree]:
        return trees(self.graph)

    @property
    def omitted_root_count(self) -> int:
        return count_omitted_roots(self.graph)


@dataclass(frozen=True)
class Overview:
    boards: list[Board]
    groups: list[Group]
    remotes: list[RemoteSubscription]
    needs: list[Need]
    worker_is_up: bool


def overview() -> Overview:
    every_board = list(boards().select_related("team", "health"))
    groups: dict[object, Group] = {board.pk: Group(board) for board in every_board}
    remotes = remote_boards()
    groups |= {place_of(remote): Group(remote=remote) for remote in remotes}
    groups[None] = Group()
    away = {remote.agent_id: place_of(remote) for remote in followed()} if remotes else {}
    for agent in live_agents():
        here = [member.board_id for member in vars(agent)["on_board"]]
        groups.get(here[0] if here else away.get(agent.pk), groups[None]).agents.append(agent)
    occupied = [group for group in groups.values() if group.agents]
    board_of = {agent: group.board for group in occupied for agent in group.agents}
    settings = [
        getattr(g.board, "health", None) or HealthSettings(board=g.board) for g in occupied if g.board
    ]
    teams = snapshots(settings, master_is_on())
    for team in teams:
        groups[team.board.pk].team = team
    needed = needs(board_of, every_board, teams)
    return Overview(every_board, occupied, remotes, needed, terminal_worker_is_up())
