"""Calibration: turns footage, and labels if there are any, into proposals for a scene."""

from typing import TYPE_CHECKING

from scenetune.lazy import lazy_names

if TYPE_CHECKING:
    from scenetune.calibrate.proposals import Proposal, applied
    from scenetune.calibrate.report import write_report
    from scenetune.calibrate.workflow import Calibration, calibrate

__all__ = ["Calibration", "Proposal", "applied", "calibrate", "write_report"]

__getattr__ = lazy_names(
    __name__, proposals=["Proposal", "applied"], report=["write_report"], workflow=["Calibration", "calibrate"]
)
