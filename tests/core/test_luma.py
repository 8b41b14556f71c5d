import cv2

from scenetune import Pipeline, open_video
from scenetune_resources import DEMO_CLIP


def test_luma_from_the_decoder_is_the_colour_frames_luma():
    with open_video(DEMO_CLIP) as colour, open_video(DEMO_CLIP, luma=True) as grey:
        assert cv2.absdiff(grey[3].image, cv2.cvtColor(colour[3].image, cv2.COLOR_BGR2GRAY)).mean() < 2
        assert grey.fingerprint != colour.fingerprint
        assert len(Pipeline(device="cpu").process(grey[3].image).detections) > 0
