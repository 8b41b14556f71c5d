import numpy as np
import pytest

from scenetune import Detections, ScenetuneError
from scenetune.formats import jsonl, mot, read_labels, read_results
from scenetune.formats.numbering import Clip
from scenetune.formats.results import read_detections

ROWS = "2,7,11.5,21,30,60,0.25,-1,-1,-1\n1,3,1,1,10,20.5,0.75,-1,-1,-1\n"
BOXES = Detections([[0, 0, 10, 20.5], [10.5, 20, 40.5, 80]], [0.75, 0.25], [0, 1], [3, 7])
HEADER = "Frame,ID,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n"),
        ROWS.replace(",", ", "),
        ROWS.replace(",", "\t"),
        ROWS.replace(",", "  "),
        ROWS.replace(",", ";").replace(".", ","),
        "\n,,,,\n" + ROWS.replace("\n", ",\n\n"),
        "Door camera, 2 May\n\n" + HEADER + ROWS,
        HEADER.replace("z", "z,remark") + ROWS.replace("\n", ",checked\n", 1),
        "# " + HEADER + ROWS,
        "score,frame,height,width,top,left,id\n0.25,2,60,30,21,11.5,7\n0.75,1,20.5,10,1,1,3\n",
        "# score,frame,height,width,top,left,id\n0.25,2,60,30,21,11.5,7\n0.75,1,20.5,10,1,1,3\n",
    ],
)
def test_results_as_people_save_them(saved, text):
    assert read_results(saved(text), first_frame=1) == BOXES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "3,1,5,5", "line 3.*4 values"),
        (ROWS + "3,1,5,five,10,10,1,-1,-1,-1", "line 3.*'five'"),
        ("l,1,5,5,10,10,1,-1,-1,-1\n" + ROWS, "line 1.*'l'"),
        (ROWS + "3,1,5,5,10,10,nan,-1,-1,-1", "line 3.*finite"),
        (ROWS + "0,1,5,5,10,10,1,-1,-1,-1", "line 3.*counts frames from 1"),
        (ROWS + "3,1,5,5,-10,10,1,-1,-1,-1", "line 3.*negative"),
        ('1,1,"1,201",5,10,10,1', "line 1.*two ways"),
        ("1;1;1.201;5;10;10;1", "line 1.*two ways"),
        ("1\t1\t1.201\t5\t10\t10\t0,5", "line 1.*'1.201'.*two ways"),
        ("1;1;1,201;5;10;10;0.5", "line 1.*'1,201'.*two ways"),
        ("1,1,5,5,10,10", "no scores"),
        ("1,-1,5,5,5,5,10,5,10,5,0,9,-1,-1,-1", "15 values"),
        ("frame,id,x1,y1,dx,dy,score\n1,1,5,5,10,10,1", "no column 'width'"),
        ("Dear Sam,\nthe results follow.", "no rows"),
    ],
)
def test_faulty_results_are_refused_with_the_place_and_cause(saved, text, message):
    with pytest.raises(ScenetuneError, match=message) as refusal:
        read_results(saved(text))
    assert "file.txt" in str(refusal.value)


@pytest.mark.parametrize("row", ["1;1;2,125;1;10;10;1", "1;1;2.125;1;10;10;0.5", "1\t1\t2,125\t1\t10\t10\t0,5"])
def test_three_decimals_are_no_thousands_where_the_file_shows_its_decimal_mark(saved, row):
    assert read_results(saved(row)).xyxy[0, 0] == 1.125


def test_a_column_that_starts_with_whole_numbers_keeps_later_fractions(saved):
    assert read_results(saved("1,1,1,1,10,10,1\n2,1,1.75,1,10,10,0.5\n")).xyxy[:, 0].tolist() == [0, 0.75]


INSIDE = [[100 + step, 100, 140 + step, 200] for step in range(8)]
AT_THE_LEFT = [[0, 100, 20 + step, 200] for step in range(8)]
AT_THE_RIGHT = [[620 - step, 100, 640, 200] for step in range(8)]


def bare_table(boxes, as_centres, more=""):
    corners, sizes = np.array(boxes)[:, :2], np.diff(np.reshape(boxes, (-1, 2, 2)), axis=1)[:, 0]
    rows = np.hstack([corners + as_centres * sizes / 2, sizes])
    return f"frame,x,y,width,height,confidence{more}\n" + "".join(
        f"0,{x},{y},{w},{h},0.9{more}\n" for x, y, w, h in rows
    )


@pytest.mark.parametrize("size_wh", [None, (640, 480)])
@pytest.mark.parametrize(
    ("boxes", "as_centres", "more"),
    [
        (INSIDE, False, ""),
        (INSIDE, True, ",detection_id"),
        *((INSIDE + cut, as_centres, "") for cut in (AT_THE_LEFT, AT_THE_RIGHT) for as_centres in (False, True)),
    ],
)
def test_bare_x_and_y_are_centres_where_the_file_shows_it(saved, boxes, as_centres, more, size_wh):
    found = read_detections(saved(bare_table(boxes, as_centres, more)), Clip(size_wh=size_wh))
    assert found.boxes.xyxy.tolist() == boxes


def test_bare_x_and_y_that_may_be_overhanging_corners_are_refused(saved):
    text, clip = bare_table([*INSIDE, [610, 100, 650, 200]], as_centres=False), Clip(size_wh=(640, 480))
    with pytest.raises(ScenetuneError, match=r"xc and yc.*left and top"):
        read_detections(saved(text), clip)
    assert read_detections(saved(text.replace("x,y", "left,top")), clip).boxes.xyxy[-1, 0] == 610


def test_another_encoding_is_named(saved):
    with pytest.raises(ScenetuneError, match="UTF-8"):
        read_results(saved(ROWS, encoding="utf-16"))


def test_an_empty_file_is_a_result_but_no_labels(saved):
    assert len(read_results(saved(""))) == 0
    with pytest.raises(ScenetuneError, match="no boxes"):
        read_labels(saved(""))


def test_mot15_labels_have_no_classes(saved):
    labels = read_labels(saved("4,1,1,1,10,20,1,3,7,0\n2,2,1,1,10,20,0,-4.1,2,0\n"))
    assert labels.boxes == Detections([[0, 0, 10, 20]] * 2, frames=[1, 3], ids=[2, 1])
    assert labels.ignored.tolist() == [True, False]
    assert labels.frames.tolist() == [1, 3]


def test_mot16_labels_keep_people_ignore_their_like_and_drop_cars(saved):
    labels = read_labels(saved("".join(f"1,{kind},1,1,10,20,1,{kind},1\n" for kind in (1, 3, 7, 12))))
    assert labels.boxes.ids.tolist() == [1, 7, 12]
    assert labels.ignored.tolist() == [False, True, True]
    with pytest.raises(ScenetuneError, match="from 0, 1 with --label"):
        read_labels(saved("1,1,1,1,10,20,1,0,1\n1,2,1,1,10,20,1,1,1\n"))


CAVIAR = """<dataset>
<frame number="0"><objectlist><object id="4"><box h="100" w="50" xc="114" yc="234"/></object></objectlist>
<grouplist><group id="0"><box h="9" w="9" xc="9" yc="9"/></group></grouplist></frame>
<frame number="2"><objectlist/></frame></dataset>"""


def test_caviar_labels_tell_empty_frames_from_unlabelled_ones(saved):
    labels = read_labels(saved(CAVIAR, "a.XML"))
    assert labels.boxes == Detections([[89, 184, 139, 284]], ids=4)
    assert labels.frames.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAVIAR[:90], "not valid XML"),
        (CAVIAR.replace(' w="50"', ""), "frame 0.*'w' is missing"),
        (CAVIAR.replace("objectlist", "ObjectList"), "frame 0.*<objectlist>"),
        ("<annotation/>", "not a CAVIAR"),
    ],
)
def test_faulty_caviar_labels(saved, text, message):
    with pytest.raises(ScenetuneError, match=message):
        read_labels(saved(text, "a.xml"))


def test_written_text():
    assert mot.format_results(BOXES[1:]) == "2,7,11.50,21.00,30.00,60.00,0.25,-1,-1,-1\n"
    assert jsonl.format_frame(1, 0.04, BOXES[1:]) == (
        '{"frame": 1, "time": 0.04, "detections": '
        '[{"xyxy": [10.5, 20.0, 40.5, 80.0], "score": 0.25, "id": 7, "predicted": false}]}\n'
    )


def test_scores_one_step_apart_stay_apart(saved):
    scores = [np.nextafter(np.float32(0.999), np.float32(1)), 0.999, 1e-12]
    boxes = Detections([[0, 0, 1, 1]] * 3, scores)
    assert read_results(saved(mot.format_results(boxes))) == boxes
    assert read_results(saved(jsonl.format_frame(0, 0, boxes), "a.jsonl")) == boxes


def test_a_faulty_json_line_is_named(saved):
    with pytest.raises(ScenetuneError, match=r"line 2 .*score is missing"):
        read_results(saved('\n{"frame": 0, "detections": [{"xyxy": [0, 0, 1, 1]}]}', "a.jsonl"))
