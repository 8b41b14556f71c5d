"""The peers' side of each race. It runs in their environment, and each function imports only what it needs."""

from time import perf_counter

import numpy as np


def _people_detector():
    import cv2

    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return hog


def save_people_model(path):
    return lambda: _people_detector().save(path, "people")


def opencv_scan(image):
    hog = _people_detector()
    return lambda: len(hog.detectMultiScale(image, 0, (8, 8), scale=1.05, groupThreshold=0)[0])


def opencv_grouping(image, threshold):
    """Python reaches its mean shift only through the scan, so the scan's own time is taken off."""
    hog = _people_detector()

    def work():
        times = [perf_counter()]
        for grouped in (False, True):
            hog.detectMultiScale(image, threshold, (8, 8), scale=1.05, groupThreshold=0, useMeanshiftGrouping=grouped)
            times.append(perf_counter())
        return (times[2] - times[1]) - (times[1] - times[0])

    return work


def dlib_detector(images, examples, boxes, window_area):
    import dlib

    options = dlib.simple_object_detector_training_options()
    options.C, options.detection_window_size, options.upsample_limit, options.epsilon = 30, window_area, 0, 0.05
    rectangles = [[dlib.rectangle(*box) for box in each] for each in boxes]
    detector = dlib.train_simple_object_detector(examples, rectangles, options)
    return lambda: sum(len(detector(image, 0)) for image in images)


def mean_shift(points):
    from sklearn.cluster import MeanShift

    return lambda: len(MeanShift(bandwidth=2, bin_seeding=True).fit(points).cluster_centers_)


def polygons(outlines, boxes_by_frame):
    import supervision as sv

    zones = [sv.PolygonZone(np.rint(outline).astype(int)) for outline in outlines]
    frames = [sv.Detections(xyxy) for xyxy in boxes_by_frame]
    return lambda: sum(int(np.any([zone.trigger(boxes) for zone in zones], axis=0).sum()) for boxes in frames)


def tracker(name, rows_by_frame):
    import supervision as sv
    import trackers

    frames = [sv.Detections(rows[:, :4], confidence=rows[:, 4]) for rows in rows_by_frame]

    def work():
        following = getattr(trackers, name)()
        return sum(len(following.update(boxes)) for boxes in frames)

    return work


def coco_evaluation(labels, results):
    """At the two overlaps that Scenetune reports, and for one range of areas, so that the work is the same."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(labels)
    found = truth.loadRes(results)

    def work():
        judge = COCOeval(truth, found, "bbox")
        judge.params.iouThrs, judge.params.maxDets = np.array([0.5, 0.7]), [1000]
        judge.params.areaRng, judge.params.areaRngLbl = [[0, 1e10]], ["all"]
        judge.evaluate()
        judge.accumulate()
        return f"{judge.eval['precision'][0].mean():.3f}"

    return work


def read_coco(path):
    from pycocotools.coco import COCO

    return lambda: len(COCO(path).anns)


def read_dataset(kind, *paths):
    import supervision as sv

    read = getattr(sv.DetectionDataset, f"from_{kind}")
    return lambda: sum(map(len, read(*paths).annotations.values()))


def read_mot(path):
    from trackers import load_mot_file

    return lambda: sum(len(frame.ids) for frame in load_mot_file(path).values())


def _opened(path):
    import av

    container = av.open(path)
    container.streams.video[0].thread_count = 1
    return container, container.streams.video[0]


def decode(path):
    def work():
        container, stream = _opened(path)
        with container:
            return sum(frame.to_ndarray(format="bgr24", threads=1) is not None for frame in container.decode(stream))

    return work


def seek(path, numbers):
    container, stream = _opened(path)

    def picture(number):
        time = (stream.start_time or 0) + round(number / stream.average_rate / stream.time_base)
        container.seek(time, stream=stream)
        frame = next(frame for frame in container.decode(stream) if frame.pts >= time)
        return frame.to_ndarray(format="bgr24", threads=1)

    return lambda: sum(int(picture(number)[::16, ::16].sum()) for number in numbers)
