"""Calibration from footage alone, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scenetune.arrays import Array, Floats, Image
from scenetune.calibrate import background, box_shape, coverage, outside, perspective, polygons, site_model, tuning
from scenetune.calibrate.proposals import Proposal, applied
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.tracks import Tracks, in_full_view
from scenetune.detections import Detections
from scenetune.pipeline import motion
from scenetune.pipeline.scanner import FLOOR
from scenetune.pipeline.windows import Windows
from scenetune.progress import Progress
from scenetune.scene import Scene, reference
from scenetune.threads import map_threaded

LEAST_SECONDS = 2.0
VOUCHED_STAND_INS = {"fusion.stand_in_score": -0.5, "merge.stand_in_gain": 2.0}


@dataclass
class Site:
    """What is known so far. Each step reads `scene` and adds proposals to it."""

    sample: Sample
    scene: Scene
    progress: Progress
    proposals: list[Proposal] = field(default_factory=list)
    pictures: Sequence[Image] = ()
    foregrounds: Sequence[Floats] | None = None  # None where the camera moves
    _scans: dict[str, Windows] = field(default_factory=dict)
    _latest: tuple[Windows, Windows] | None = None  # what `with_motion` last took and gave

    def add(self, *proposals: Proposal) -> None:
        self.proposals += proposals
        self.scene = applied(self.scene, proposals)

    def tracks(self, windows: Windows, scene: Scene) -> Tracks:
        return Tracks.of(self.sample.trace(self.with_motion(windows), scene), self.foregrounds)

    def windows_for(self, scene: Scene, stage: str) -> Windows:
        """The sample's windows under a scene, scanned once."""
        key = self.sample.scanner(scene).key
        if key not in self._scans:
            self._scans[key] = self.sample.scan(scene, stage, self.progress)
        return self._scans[key]

    def compare_with(self, picture: Image) -> None:
        self.foregrounds = map_threaded(lambda seen: motion.foreground(seen, picture), self.pictures)
        self._latest = None

    def with_motion(self, windows: Windows) -> Windows:
        """As if they had been scanned with the latest reference picture."""
        if self.foregrounds is None:
            return windows
        if self._latest is None or self._latest[0] is not windows:
            self._latest = windows, _with_motion(windows, self.foregrounds)
        return self._latest[1]


def _with_motion(windows: Windows, foregrounds: Sequence[Floats]) -> Windows:
    layout = windows.layout
    roles = {"body": layout.body, "part": layout.part or layout.body}
    descriptors: dict[str, list[Array]] = {role: [] for role in roles}
    for frame, sums in zip(windows.frames, map(motion.summed, foregrounds), strict=True):
        for role, geometry in roles.items():
            here = getattr(windows, role).on_frame(frame)
            descriptors[role].append(
                motion.with_evidence(here.descriptors, sums, layout.size_wh, geometry.objects(here.xyxy))
            )
    return replace(
        windows,
        **{role: getattr(windows, role).replace(descriptors=np.concatenate(descriptors[role])) for role in roles},
    )


def survey_scene(scene: Scene, sample: Sample) -> Scene:
    """The defaults with the scene's detectors and polygons, so that earlier tuning cannot bias the evidence."""
    model = scene.scan.body_model if sample.source else site_model.original_model(scene)
    scan = scene.scan.edit({"body_model": model, "region": None})
    scan = scan.edit({"upscale": None}) if scene.scan.region else scan
    kept = {name: scene.get(name) for name in ("reference_size", "zones", "sanity")}
    kept["outside"] = scene.outside.edit({"score_map": ()})
    return Scene().edit(
        kept | tuning.streak_timing(sample.video.fps, bool(sample.source)) | {"scan": scan, "motion.enabled": True}
    )


def calibrate_site(site: Site, train: bool) -> perspective.Evidence:
    """Returns the perspective's evidence."""
    sample, size_wh = site.sample, site.sample.video.size_wh
    survey = survey_scene(site.scene, sample)
    site.pictures = sample.each(lambda _, image: reference.shrunk(image), "Reading the footage", site.progress)
    first = site.windows_for(survey, "Surveying the footage")
    if sample.source:
        site.add(outside.propose(survey, sample.trace(first, survey)))
        survey = survey.edit({name: site.scene.get(name) for name in ("outside", "motion")} | {"motion.enabled": True})
    _find_background(site, first, survey)
    tracks = site.tracks(first, survey)

    if site.foregrounds is not None:
        site.add(box_shape.from_outlines(survey, tracks, site.foregrounds, size_wh))
    survey = survey.edit({"box": site.scene.box})
    tracks = site.tracks(first, survey)
    proposal, evidence = perspective.propose(tracks.seen[tracks.people], size_wh)
    if site.foregrounds is None:
        text = "None is used: sizes do not stay tied to places while the camera moves."
        proposal = Proposal(proposal.title, text, {"perspective": None, "scan.region": None})
    site.add(proposal)

    survey = survey.edit({"perspective": site.scene.perspective, "scaling.enabled": True})
    if not sample.source:
        _adapt_detector(site, first, survey, train)
    second = site.windows_for(site.scene, "Scanning with the new settings")
    _tune(site, first, second, survey)
    return evidence


def _find_background(site: Site, windows: Windows, survey: Scene) -> None:
    title, size_wh = "Empty site", site.sample.video.size_wh
    site.progress("Finding the empty site", 0)
    if background.camera_moves(site.pictures):
        text = "The camera moves, so there is no reference picture, motion evidence, polygon or site training."
        site.add(Proposal(title, text, {"reference_picture": None, "motion.enabled": False}))
        return
    site.compare_with(background.empty_site(site.pictures, Detections(), size_wh))
    site.progress("Finding the empty site", 0.5)
    tracks = site.tracks(windows, survey)
    picture = reference.encode(background.empty_site(site.pictures, tracks.seen[tracks.people], size_wh))
    site.compare_with(reference.decode(picture))
    if np.ptp(site.sample.video.times[site.sample.source_frames]) < LEAST_SECONDS:
        text = "The footage is too short to tell what moves from fixtures, so its picture gives no motion evidence."
        site.add(Proposal(title, text, {"reference_picture": picture, "motion.enabled": False}))
        return
    text = "A picture with the moving objects taken out. Windows that look just like it weigh less, but never nothing."
    site.add(Proposal(title, text, {"reference_picture": picture, "motion.enabled": True}))


def _adapt_detector(site: Site, windows: Windows, survey: Scene, train: bool) -> None:
    site.add(coverage.propose(site.scene, windows.layout.size_wh))
    if train:
        site.add(_train(site, windows, survey))
    if site.scene.perspective and site.scene.motion.enabled:
        text = "Fainter bodies and cut-off objects count too, since size and motion now screen out the false ones."
        changes = {"thresholds": survey.thresholds.edit({"body": FLOOR}), **VOUCHED_STAND_INS}
        site.add(Proposal("Window thresholds", text, changes))


def _train(site: Site, windows: Windows, survey: Scene) -> Proposal:
    if not site.scene.motion.enabled:
        return Proposal(site_model.TITLE, "Left alone: the background is not known.")
    size_wh = windows.layout.size_wh
    tracks = site.tracks(windows, survey)
    people = tracks.steady[tracks.people & in_full_view(tracks.steady, size_wh)]
    doubtful = tracks.steady[tracks.lasting & (tracks.strength > 0.15 * tracks.usual_strength)]
    return site_model.propose(survey, site.sample, windows, people, doubtful, None, site.progress)


def _tune(site: Site, first: Windows, second: Windows, survey: Scene) -> None:
    sample, size_wh = site.sample, site.sample.video.size_wh
    site.progress("Tuning", 0)
    trace = sample.trace(site.with_motion(first), survey)
    tracks = Tracks.of(trace, site.foregrounds)
    site.add(tuning.streak_gates(tracks, sample))
    site.add(tuning.metric_scaling(site.scene, tracks, size_wh[1]))
    site.add(tuning.fusion_windows(trace, tracks), tuning.bandwidths(trace, tracks))
    site.progress("Tuning", 0.5)
    tuned = site.tracks(second, site.scene.edit({"output": survey.output}))
    threshold = tuning.operating_point(tuned)
    site.add(outside.with_weakest_people(threshold, tuned) if sample.source else threshold)
    if site.foregrounds is not None:
        unaided = site.tracks(first, survey.edit({"motion.enabled": False, "perspective": None}))
        walkers = unaided.seen[unaided.alive & unaided.lasting & (unaided.strength > 0.25 * unaided.usual_strength)]
        site.add(*polygons.propose(site.scene, unaided, walkers, len(sample), size_wh))
