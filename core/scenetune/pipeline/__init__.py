"""The paper's figure 3: one file a block, `blocks` wires them, and `live` runs them frame by frame."""

from typing import TYPE_CHECKING

from scenetune.lazy import lazy_names

if TYPE_CHECKING:
    from scenetune.pipeline.blocks import run_blocks
    from scenetune.pipeline.live import Pipeline, Result
    from scenetune.pipeline.scanner import Scanner, without_unused_part
    from scenetune.pipeline.streaks import StreakState
    from scenetune.pipeline.warming import warm_up

__all__ = ["Pipeline", "Result", "Scanner", "StreakState", "run_blocks", "warm_up", "without_unused_part"]

__getattr__ = lazy_names(
    __name__,
    blocks=["run_blocks"],
    live=["Pipeline", "Result"],
    scanner=["Scanner", "without_unused_part"],
    streaks=["StreakState"],
    warming=["warm_up"],
)
