"""Frames in, observations out. `scan` and the stream's replicas both run this one class."""

import threading
from collections.abc import Sequence
from functools import partial
from itertools import compress
from statistics import mode

import numpy as np

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.camera import Camera, NoScaleError
from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.pixels import decode_upright, resize
from maizewatch.core.records import CameraPose, Findings, Frame, Observation, Status, View
from maizewatch.core.settings import Settings
from maizewatch.inference.bundle import Bundle, Role
from maizewatch.inference.canopy import CanopyDetector
from maizewatch.inference.leaf import LeafClassifier, LeafDetector, leaf_findings
from maizewatch.inference.outcomes import Outcome
from maizewatch.inference.quality import MIN_SIDE_PX, Fault, fault_of, faults_at
from maizewatch.inference.registry import Registry
from maizewatch.inference.runtimes import Network, Runtime, choose_runtime
from maizewatch.inference.survey import Survey


class Analyzer:
    """Safe to call from several threads, which is how decoding overlaps with inference."""

    def __init__(
        self, bundle: Bundle, runtime: Runtime, *, canopy_height_m: float, min_score: float | None
    ) -> None:
        self.bundle, self.runtime = bundle, runtime
        self._canopy_height_m, self._min_score = canopy_height_m, min_score
        self._networks: dict[Role, Network] = {}
        self._loading = threading.Lock()
        cards = bundle.manifest
        run = {role: partial(self._run, role) for role in Role}
        self._canopy_detector = CanopyDetector(run[Role.CANOPY_DETECTOR], cards.canopy_detector)
        self._leaf_detector = LeafDetector(run[Role.LEAF_DETECTOR], cards.leaf_detector)
        self._classifier = LeafClassifier(
            run[Role.CLASSIFIER], cards.classifier, bundle.correction()
        )

    @classmethod
    def from_settings(cls, settings: Settings, threads: int) -> "Analyzer":
        return cls(
            Registry(settings.home).find(settings.models),
            choose_runtime(settings.device, threads),
            canopy_height_m=settings.canopy_height_m,
            min_score=settings.min_score,
        )

    def warm_up(self) -> None:
        """Run each network once, so that one which cannot be loaded shows before any frame."""
        blank = np.zeros((64, 64, 3), np.uint8)
        self._canopy_detector.find(blank, None)
        self._leaf_detector.examine([blank], None)
        self._classifier.diagnose([blank])

    def analyse(self, frames: Sequence[Frame]) -> list[Outcome]:
        """One outcome for each frame, in order. A bad frame does not spoil the others."""
        results: dict[int, Findings | UnreadableFrameError] = {}
        leaves: dict[int, Pixels] = {}
        for index, frame in enumerate(frames):
            try:
                step = self._begin(frame)
            except UnreadableFrameError as error:
                results[index] = error
                continue
            if isinstance(step, Findings):
                results[index] = step
            else:
                leaves[index] = step
        if leaves:
            photos = list(leaves.values())
            evidence = self._leaf_detector.examine(photos, self._min_score)
            opinions = self._classifier.diagnose(photos)
            for index, opinion, seen in zip(leaves, opinions, evidence, strict=True):
                results[index] = leaf_findings(opinion, seen, frames[index].capture.size_wh)
        return [self._outcome(frame, results[index]) for index, frame in enumerate(frames)]

    def _begin(self, frame: Frame) -> Findings | Pixels:
        """The findings, or the pixels of a leaf view that is to join the batch."""
        capture = frame.capture
        if not capture.true_colour:
            return _refusal(View.CANOPY if capture.pose else View.LEAF, Fault.GREY)
        if capture.pose:
            return self._assess_canopy(frame, capture.pose)
        if min(capture.size_wh) < MIN_SIDE_PX:
            return _refusal(View.LEAF, Fault.TOO_SMALL)
        size = self._leaf_detector.card.size_px
        pixels = decode_upright(frame, min_scale=size / min(capture.size_wh))
        pixels = resize(pixels, (size, size))
        return _refusal(View.LEAF, fault) if (fault := fault_of(pixels)) else pixels

    def _assess_canopy(self, frame: Frame, pose: CameraPose) -> Findings:
        capture = frame.capture
        try:
            camera = Camera.from_pose(pose, capture.size_wh, self._canopy_height_m)
        except NoScaleError as error:
            return Findings(view=View.CANOPY, status=Status.NO_SCALE, message=str(error))
        survey = Survey.of(camera, self._canopy_detector.card.gsd_mm)
        if not survey.seen.any():
            return Findings(
                view=View.CANOPY,
                status=Status.TOO_COARSE,
                message=survey.advice(),
                gsd_mm=survey.typical_gsd_mm,
            )

        pixels = decode_upright(frame, min_scale=survey.scale)
        width, height = np.ceil(np.multiply(capture.size_wh, survey.scale)).astype(int).tolist()
        pixels = resize(pixels, (width, height))
        blocks, middles = zip(*survey.blocks(), strict=True)
        faults = faults_at(pixels, np.array(middles) * survey.scale)
        if 2 * faults.count(None) < len(faults):
            return _refusal(View.CANOPY, mode(filter(None, faults)))
        survey = survey.without(compress(blocks, faults))

        found = self._canopy_detector.find(pixels, self._min_score)
        # Without a heading, nothing in the picture can be placed.
        origin = None if pose.yaw_deg is None else capture.position
        return survey.findings(found.rescaled((width, height), capture.size_wh), origin)

    def _run(self, role: Role, images: Sequence[Pixels]) -> list[list[Floats]]:
        # Loaded on first use, so that a scan pays only for the networks that it needs.
        with self._loading:
            if role not in self._networks:
                self._networks[role] = self.runtime.load(self.bundle, role)
        return self._networks[role](images)

    def _outcome(self, frame: Frame, result: Findings | UnreadableFrameError) -> Outcome:
        if isinstance(result, UnreadableFrameError):
            return result
        return Observation(capture=frame.capture, model=self.bundle.version, findings=result)


def _refusal(view: View, fault: Fault) -> Findings:
    if fault is Fault.GREY:
        message = "a grey, thermal or near-infrared picture; the models need true colour"
        return Findings(view=view, status=Status.NOT_TRUE_COLOUR, message=message)
    message = f"the picture is {fault}; take it again"
    return Findings(view=view, status=Status.POOR_IMAGE, message=message)
