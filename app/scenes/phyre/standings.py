"""The player's AUCCESS beside the agents', on the puzzles that the player has tried."""

from collections.abc import Sequence

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.abilities import Judges
from ....sim.core.errors import PlayheadError
from ....sim.core.learning.puzzles import MAX_ATTEMPTS, auccess
from ....sim.core.progress import Progress, Work
from ....sim.jobs import Job, parallel_map
from ....sim.policies.loading import load_agent
from ...plugin import Context
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.theme import px, theme

RIVALS = ("rand", "mem", "dqn")
SolvedAt = int | None


def solved_at(results: Sequence[GameResult]) -> SolvedAt:
    """The attempt, from 1, at which the player solved a puzzle without help."""
    attempts = [result for result in results if result.run_uid][:MAX_ATTEMPTS]
    number = next((number for number, result in enumerate(attempts, 1) if result.is_solved), None)
    return None if number is None or attempts[number - 1].is_assisted else number


def rivals_on(addresses: Sequence[str]) -> Work[None]:
    """Each partial result maps an address to the attempt at which each rival solved it."""
    for done, (address, found) in enumerate(zip(addresses, parallel_map(_rivals_on, addresses), strict=True), 1):
        yield Progress(done, len(addresses), partial={address: found})


def _rivals_on(address: str) -> list[SolvedAt] | None:
    try:
        return [_attempts_needed(address, name) for name in RIVALS]
    except PlayheadError:  # Its file is gone, say.
        return None


def _attempts_needed(address: str, name: str) -> SolvedAt:
    scene = registry.open_scene(address)
    assert isinstance(scene, Judges)
    agent, observation = load_agent(name, scene), scene.observe()
    for attempt in range(MAX_ATTEMPTS):
        agent.reset(attempt)  # With seed n, a ranking agent plays its choice number n + 1.
        if scene.judge(agent.act(observation)[0]).outcome == "solved":
            return attempt + 1
    return None


class StandingsDialog(Dialog):
    title = "You against the agents"
    width_px = 620.0

    def __init__(self, ctx: Context) -> None:
        titles = {entry.address: entry.title for entry in ctx.bench.catalogue.entries("phyre")}
        tried = [
            each
            for each in ctx.bench.scores.challenges()
            if any(result.run_uid for result in ctx.bench.scores.results(each))
        ]
        self._titles = {address: titles[address] for address in tried if address in titles}
        self._own = {address: solved_at(ctx.bench.scores.results(address)) for address in self._titles}
        self.rivals: dict[str, list[SolvedAt] | None] = {}
        job = Job("The agents play your puzzles", rivals_on, list(self._titles))
        self._job = ctx.bench.jobs.start(job, on_partial=self.rivals.update)

    def close(self) -> None:
        self._job.cancel()
        super().close()

    def ui(self, host: Host) -> None:
        widgets.faint(
            f"AUCCESS is 100 for solving every puzzle at the first attempt, and 0 for none within {MAX_ATTEMPTS}. "
            "A puzzle solved after a hint, a prediction, a map or an agent scores nothing."
        )
        rows = {address: [self._own[address], *found] for address, found in self.rivals.items() if found is not None}
        if not self._titles:
            widgets.paragraph("Try a ball puzzle first.")
        elif not self._job.is_done:
            imgui.progress_bar(self._job.fraction or 0.0, (-1, 0), "The agents are playing your puzzles")
        if rows:
            self._table_ui(rows)
        if buttons_ui("Close"):
            self.close()

    def _table_ui(self, rows: dict[str, list[SolvedAt]]) -> None:
        flags, height = imgui.TableFlags_.row_bg | imgui.TableFlags_.scroll_y, min(px(62 + 22 * len(rows)), px(340))
        if not imgui.begin_table("standings", 2 + len(RIVALS), flags, (0, height)):
            return
        imgui.table_setup_scroll_freeze(0, 2)
        imgui.table_setup_column("Solved at attempt", imgui.TableColumnFlags_.width_stretch)
        for name in ("You", *RIVALS):
            imgui.table_setup_column(name, imgui.TableColumnFlags_.width_fixed, px(64))
        imgui.table_headers_row()
        scores = [auccess(column) for column in zip(*rows.values(), strict=True)]
        with widgets.font(17.0, bold=True):
            imgui.table_next_column()
            imgui.text_unformatted("AUCCESS")
            for score in scores:
                imgui.table_next_column()
                imgui.text_colored(theme.colors.good if score == max(scores) else theme.colors.text, f"{score:.1f}")
        for address, row in rows.items():
            for text in (self._titles[address], *(str(each or "–") for each in row)):
                imgui.table_next_column()
                imgui.text_unformatted(text)
        imgui.end_table()
