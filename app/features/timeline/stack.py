"""The lanes under the ruler, one above the other."""

from imgui_bundle import imgui

from ....sim.core.abilities import Marks
from ....sim.recordings.file.summary import RunSummary
from ...plugin.parts import Context, Part
from ...plugin.titles import run_title
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.canvas import Canvas
from ...ui.theme import px, theme
from ...ui.track import Track, write
from .events import EVENTS_PX, EventLane
from .heat import heat_drawing
from .painting import BRANCH_PX, FUTURES_PX, paint_branch, paint_futures, paint_plot

_LEAST_PLOT_PX, _MOST_PLOT_PX = 29, 110
_MOST_BRANCHES = 5


class LaneStack(Part):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._heat = Canvas(ctx.screen.renderer)

    def close(self) -> None:
        self._heat.delete()

    @property
    @kept_while(lambda self: self.viewer.settled_revision)
    def events(self) -> EventLane:
        return EventLane(self.viewer.markers)

    def ui(self, track: Track, top: float, room_height: float) -> float:
        """Plots share the height that the other lanes leave. Returns the bottom of the last lane."""
        lanes, answer, frame = self.bench.lanes, self.bench.inquiry.answer, self.viewer.playback.frame
        y = self._events_ui(track, top)
        if answer is not None:
            paint_futures(track, y, answer, frame)
            y = _rule(track, y + px(FUTURES_PX))
        for summary in self._branches:
            self._branch_ui(track, y, summary)
            y += px(BRANCH_PX)
        if self._branches:
            _rule(track, y)
        share = (top + room_height - y) // max(len(lanes.shown), 1)
        height = min(max(share, px(_LEAST_PLOT_PX)), px(_MOST_PLOT_PX))
        for name in lanes.shown:
            if imgui.is_rect_visible((track.left, y), (track.right, y + height)):
                if (series := lanes.offered[name]).rows is not None:
                    drawing = heat_drawing(series, track, int(height), theme.colors.bar)
                    self._heat.paint(drawing, (track.left, y), (track.right - track.left, height))
                paint_plot(track, y, height, name, lanes.offered[name], lanes.compared.get(name), frame)
                self._remove_ui(track, y, height, name)
            y = _rule(track, y + height)
        return y

    def point_at(self, track: Track, depth: float) -> float:
        """The frame under the mouse, `depth` pixels below the first lane's top. Events attract it."""
        events, answer = [self.events, *self._compared_events], self.bench.inquiry.answer
        if 0 <= (row := int(depth // px(EVENTS_PX))) < len(events):
            return events[row].point_at(track, track.mouse_frame())
        if answer is not None and answer.noise and 0 <= depth - len(events) * px(EVENTS_PX) < px(FUTURES_PX):
            widgets.tooltip(f"Red is the share of futures from each frame that still fail, when {answer.noise}.")
        return track.mouse_frame()

    def _events_ui(self, track: Track, top: float) -> float:
        height, here = px(EVENTS_PX), self.events.by_frame.get(self.viewer.playback.frame)
        write("Events", track.names_x, top, height, theme.colors.faint)
        self.events.paint(track, top)
        if here is not None and here.tone == "bad" and here not in self.viewer.run.markers:
            imgui.set_cursor_screen_pos((track.names_x + px(52), top + px(2)))
            imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(8), px(3)))
            self.ctx.button("why.ask", "Why?", is_primary=True)
            imgui.pop_style_var()
        for events in self._compared_events:
            top += height
            write("Events, compared run", track.names_x, top, height, theme.colors.second)
            events.paint(track, top)
        return _rule(track, top + height)

    def _branch_ui(self, track: Track, top: float, summary: RunSummary) -> None:
        viewer, colors = self.viewer, theme.colors
        is_compared = viewer.comparison is not None and viewer.comparison.run.uid == summary.uid
        if summary.uid == viewer.run.uid:
            color = colors.accent
        elif is_compared:
            color = colors.second
        else:
            color = colors.faint
        title = viewer.names.title(summary)
        imgui.set_cursor_screen_pos((track.names_x, top))
        if imgui.invisible_button(f"lane of run {summary.number}", (track.names_width, px(BRANCH_PX))):
            self.ctx.later(self.ctx.show, viewer.recording, summary.number)
        widgets.tooltip(f"{title}. Click to show it.")
        write(run_title(viewer, summary, track.names_width), track.names_x, top, px(BRANCH_PX), color)
        paint_branch(track, top, summary, color)

    def _remove_ui(self, track: Track, top: float, height: float, name: str) -> None:
        """A button that shows while the mouse is over the lane's name."""
        right = track.names_x + track.names_width
        if imgui.is_mouse_hovering_rect((track.names_x, top), (right, top + height)):
            imgui.set_cursor_screen_pos((right - px(24), top + (height - imgui.get_frame_height()) / 2))
            if widgets.button(f"{widgets.icon('xmark')}###Remove the lane", f"Remove {name}", width=px(24)):
                self.ctx.later(self.bench.lanes.toggle, name)

    @property
    @kept_while(lambda self: self.viewer.comparison and (self.viewer.comparison, self.viewer.comparison.run.last_frame))
    def _compared_events(self) -> list[EventLane]:
        if (other := self.viewer.comparison) is None:
            return []
        markers = [*other.run.markers, *(other.scene.markers(other.run) if isinstance(other.scene, Marks) else ())]
        rate = other.scene.describe().frame_s / self.viewer.info.frame_s
        return [EventLane(sorted(markers, key=lambda marker: marker.frame), rate)]

    @property
    @kept_while(lambda self: (self.viewer.recording.revision, self.viewer.showings, self.viewer.comparison))
    def _branches(self) -> list[RunSummary]:
        """Of a large tree, the runs in view, the parent and the latest. The Branches panel has them all."""
        viewer = self.viewer
        family = [] if viewer.run_number is None else viewer.recording.family(viewer.run.uid)
        near = (viewer.run.uid, viewer.run.parent_uid, viewer.comparison and viewer.comparison.run.uid)
        kept = sorted(family, key=lambda each: (each.uid in near, each.number))[-_MOST_BRANCHES:]
        return sorted(kept, key=lambda each: each.number) if len(kept) > 1 else []


def _rule(track: Track, y: float) -> float:
    """Draws the line under a lane, and returns its `y`."""
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled((track.names_x, y - 1), (track.right, y), widgets.packed(theme.colors.line))
    return y
