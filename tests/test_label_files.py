"""Label files in the shapes that datasets, tools and people give them."""

import json
import random
import subprocess
import sys

import pytest

from vocabscale import InputError
from vocabscale.words import plain
from vocabtool.files.folders import list_names
from vocabtool.files.names import read_names, read_pairs

WORDS = ["otter", "kettle", "garden gate"]
LINES = [
    "{i} {name}",
    "{n}\t{name}",
    "{n}. {name}",
    "{n}.\t{name}",
    "({n}) {name}",
    "{i}: {name}",
    "{i},{name}",
    "{n} - {name}",
    "{n}_{name}",
    "{n} 00{n}.{name}",
    "0{n}7 {name}",
    "{name} {i}",
    "{name}\t{i}",
    "{name}: {n}",
    "{name},{i}",
    "{name} ({i})",
    "{name}:40,2{i},40::",
    "{name} 40 2{i} 40",
    "40 2{i} 40\t{name}",
    "{name},#ff000{i}",
    "0000000{i}-d8f1-4adf-91b7-584a2265b1f5;a;b;;;;{name}",
    "0000000{i}-d8f1-4adf-91b7-584a2265b1f5 {name}",
    "0000000{i}-d8f1-4adf-91b7-584a2265b1f5,{name}",
    "n9000001{i} {name}, a synonym",
    "n9000001{i}\t{name}, a synonym",
    "n9000001{i} {n} {name}",
    "{i} n9000001{i} {name}",
    "/m/0zz{i}a,{name}",
    "{name} n9000001{i}",
    "c00{i} {name}",
    "/k/{name} {i}",
    "a) {name}",
    "{n} n9000001{i} {name}",
    "- {name}",
    "\t•\t{name}",
    "* [ ] **{name}**",
    '  "{name}",',
    "{name}  # seen in May",
    "{n}. {name}\n# a comment",
]
FILES = {
    "headings.md": "# Things\n\nAnimals:\n1. otter\n\n## Others\n---\n1. kettle\n2. garden gate",
    "table.md": "| id | name |\n|---|:--|\n| 1 | otter |\n| 2 | kettle |\n| 3 | garden gate |",
    "tabs.txt": "id\tname\n0\totter\n1\tkettle\n2\tgarden gate",
    "commas.txt": "id,name\n0,otter\n1,kettle\n2,garden gate",
    "header.txt": "Class name\notter\nkettle\ngarden gate",
    "spaces.txt": "id name\n0 otter\n1 kettle\n2 garden gate",
    "indented.txt": "Things:\n\totter\n\tkettle\n\tgarden gate",
    "classes.py": "CLASSES = [\n  'otter',\n  'kettle',\n  'garden gate',\n]",
    "bullets.csv": "- otter\n#comment\n- kettle\n- garden gate",
    "synsets.json": json.dumps({f"n9000001{i}": f"{n}, a synonym" for i, n in enumerate(WORDS)}),
    "one_line.txt": "otter, kettle, garden gate",
    "python.txt": "{0: 'otter',\n 1: 'kettle',\n 2: \"garden gate\"}",
    "textedit.rtf": "{\\rtf1\\ansi{\\fonttbl\\f0 Helvetica;}\\f0 otter\\\nkettle\\par garden gate}",
    "label_class.csv": "label,class\n0,otter\n1,kettle\n2,garden gate",
    "files.csv": "name,label\na.jpg,otter\nb.jpg,kettle\nc.jpg,otter\nd.jpg,garden gate",
    "unknown_header.csv": "nr,thing\n7,otter\n3,kettle\n9,garden gate",
    "no_header.csv": "/m/0zz1a,otter\n/m/0zz2b,kettle\n/m/0zz3c,garden gate",
    "pandas.csv": ",0\n0,otter\n1,kettle\n2,garden gate",
    "spaced.csv": 'id, name\n1, otter\n2, "kettle"\n3, garden gate',
    "wrapped.csv": '1,otter\n2,kettle\n3,"garden\n\ngate"',
    "list.json": json.dumps(WORDS, indent=1),
    "ids.json": '{"10": "garden gate", "1": "otter", "2": "kettle"}',
    "inverse.json": json.dumps({name: i for i, name in enumerate(WORDS)}),
    "config.json": json.dumps({"architectures": ["ViT"], "id2label": dict(enumerate(WORDS))}),
    "keras.json": json.dumps({i: [f"n9000001{i}", name] for i, name in enumerate(WORDS)}),
    "coco.json": json.dumps(
        {"images": [], "categories": [{"kind": "x", "name": n} for n in WORDS]}
    ),
    "rows.jsonl": "\n".join(json.dumps({"id": i, "label": n}) for i, n in enumerate(WORDS)),
    "described.json": json.dumps({n: f"a photo of the {n}" for n in WORDS}),
    "descriptions.json": json.dumps({n: ["a brown coat", "webbed feet"] for n in WORDS}),
    "described.yaml": "\n".join(
        f"{n}:\n  description: small brown thing seen near rivers" for n in WORDS
    ),
    "colours.json": json.dumps({n: [40, i, 40] for i, n in enumerate(WORDS)}),
    "records.json": json.dumps({i: {"name": n, "colour": "red"} for i, n in enumerate(WORDS)}),
    "cvat.json": json.dumps([{"name": n, "color": "#fa3253", "attributes": []} for n in WORDS]),
    "kitti.csv": "name,r,g,b\notter,1,2,3\nkettle,4,5,6\ngarden gate,7,8,9",
    "flow.yaml": "train: ../train\nnc: 3\nnames: ['otter', 'kettle', 'garden gate']",
    "map.yml": "path: data  # root\nnames:\n  0: otter\n  1: kettle\n  2: garden gate",
}


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level("INFO", "vocabscale")

    def words(name, text, **flags):
        (tmp_path / name).write_text(text, "utf-8")
        return [row["words"] for row in list_names(tmp_path / name, **flags)]

    return words


@pytest.mark.parametrize("form", LINES)
def test_ids_and_decoration_leave_a_list(read, form):
    lines = [form.format(i=i, n=i + 1, name=name) for i, name in enumerate(WORDS)]
    assert read("labels.txt", "\n".join(lines)) == WORDS


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_names(read, name):
    assert read(name, FILES[name]) == WORDS


NUMBERED = [
    ["7 Up", "35 mm camera", "1990 Ford Mustang"],
    ["7 Up", "C#", "C++", "#1 fan", "Boeing 747", "1:18 scale model", "2.5 inch drive", "3D"],
    [f"{1990 + i} {make}" for i, make in enumerate(["Ford", "BMW", "Audi", "Saab", "Fiat"])],
    ["1 euro coin", "2 euro coin"],
    ["1 euro", "2 euro", "1 cent", "2 cent", "5 cent"],
    [f"{n} of hearts" for n in range(2, 11)],
    ["1. FC Köln", "1. FC Nürnberg"],
    ["Class 0", "Class 1", "Class 2"],
    ["Apollo 11", "Boeing 747", "Formula 1"],
    ["3-toed sloth", "4-leaf clover", "10-speed bicycle"],
    ["1,2-dichloroethane", "1,3-butadiene", "2,4-dinitrophenol"],
    ["kite, bird", "crane, machine", "cork, label"],
    ["yes", "no", "null", "007", "label"],
    ["1.5 litre bottle", "2.5 inch drive", "3.5 mm jack"],
    ["0-10 years", "11-20 years", "21-30 years"],
    ["2023-01", "2024-02"],
    ["0 gauge train", "7 up", "35 mm camera"],
    ["8 ball", "4 leaf clover", "747 jumbo jet"],
    ["A-", "A", "A+", "B-", "B"],
    ["O+", "O-", "AB+", "AB-"],
    ["size 1-2", "size 12", 'size 12"'],
]


@pytest.mark.parametrize("names", NUMBERED, ids=lambda names: names[0])
def test_numbers_that_belong_to_names_survive_with_or_without_ids(read, names):
    assert read("clean.txt", "\n".join(names)) == names == read_names(names)
    assert read("clean.json", json.dumps(names)) == names
    assert read("clean.yaml", "\n".join(f"- '{name}'" for name in names)) == names
    assert read("ids.txt", "\n".join(f"{i} {name}" for i, name in enumerate(names))) == names


def test_random_lists_lose_their_ids_and_nothing_else(read):
    rng = random.Random(0)
    pool = [
        *NUMBERED[0],
        *NUMBERED[1][1:],
        *WORDS,
        "crème brûlée",
        "猫",
        "St. John's wort",
        "rock 'n'",
    ]
    for _ in range(200):
        names, form = rng.sample(pool, rng.randint(4, len(pool))), rng.choice(LINES[:9])
        lines = [form.format(i=i, n=i + 1, name=name) for i, name in enumerate(names)]
        assert read("ids.txt", rng.choice(["\n", "\r\n", "\n\n"]).join(lines)) == names
        assert read("clean.txt", "\n".join(names)) == names


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "1 otter\n2 kettle", WORDS[:2]),
        ("a.txt", "n02980441\nn04398044", ["castle", "teapot"]),
        ("a.txt", "otter\nOtter\nkettle", WORDS[:2]),
        ("a.txt", "Granny Smith\notter\nkettle", ["Granny Smith", *WORDS[:2]]),
        ("a.txt", "bird\ncat\ndog", ["bird", "cat", "dog"]),
        ("a.csv", "id,name\n1,1 euro\n2,5 pence", ["1 euro", "5 pence"]),
        ("a.csv", "1,label\n2,cork", ["label", "cork"]),
        ("a.csv", "id,name\n1,otter\n2,\n3,", ["otter"]),
        ("a.yaml", "names: [no, on, 007]", ["no", "on", "007"]),
    ],
)
def test_a_file_with_one_plausible_reading_needs_no_flag(read, name, text, expected):
    assert read(name, text) == expected


NUMBERS = ["Formula 1", "Sputnik 2", "Mazda 3"]
COINS = ["1 euro", "2 pence", "3 wheeler"]
MAP = '{"wild": ["otter"], "tame": ["cat"]}'


@pytest.mark.parametrize(
    ("name", "text", "flag", "readings"),
    [
        (
            "a.txt",
            "\n".join(NUMBERS),
            "numbers",
            {"keep": NUMBERS, "drop": ["Formula", "Sputnik", "Mazda"]},
        ),
        ("a.txt", "\n".join(COINS), "numbers", {"keep": COINS}),
        ("a.txt", "1. otter\n2. kettle\ngarden gate", "numbers", {"drop": WORDS}),
        ("a.txt", "Creature\notter\nkettle", "column", {"Creature": WORDS[:2]}),
        ("a.csv", "Animal\nOtter\nFox", "column", {"Animal": ["Otter", "Fox"]}),
        ("a.csv", "bird\notter", "column", {"bird": ["otter"], "1": ["bird", "otter"]}),
        ("a.csv", "Lutra,otter\nVulpes,fox", "column", {"2": ["otter", "fox"]}),
        ("a.csv", "name,label\nTarka,otter\nTod,fox", "column", {"label": ["otter", "fox"]}),
        ("a.txt", "otter:Lutra;x\nfox:Vulpes;y", "column", {"2": ["x", "y"]}),
        ("a.json", MAP, "column", {"keys": ["wild", "tame"], "values": ["otter", "cat"]}),
        ("a.json", '{"Lutra": "otter", "Vulpes": "fox"}', "column", {"values": ["otter", "fox"]}),
    ],
)
def test_two_plausible_readings_are_refused_with_the_flag_that_chooses(
    read, name, text, flag, readings
):
    with pytest.raises(InputError) as refusal:
        read(name, text)
    for value, expected in readings.items():
        assert f"--{flag} {value}" in str(refusal.value).replace("'", "")
        assert read(name, text, **{flag: value}) == expected


def test_a_column_may_be_one_key_of_a_map(read):
    assert read("a.json", MAP, column="wild") == ["otter"]


def test_rows_without_a_name_are_counted(read, caplog):
    read("a.csv", "id,name\n1,otter\n2,\n3,")
    assert "2 rows with no name" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,name\n1,otter\n2,fox,red", "'2,fox,red' has 3 cells.*quotes"),
        ("a.csv", "name,family\n,animal\n,tool", "names that is empty.*--column"),
        ("a.txt", "otter\tLutra\nfox\tVulpes", "several columns.*--column"),
        ("a.json", '{"architectures": ["ViT"], "size": 224}', "several columns.*architectures"),
        ("a.json", '["otter", ["kettle"]]', "neither"),
        ("a.json", '["otter", ', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.xlsx", "PK", "workbook"),
        ("a.csv", "id,name,count", "holds no names"),
        ("a.json", "null", "holds no names"),
        ("a.json", "[]", "holds no names"),
        ("a.yaml", "names: [otter", "not valid JSON or YAML"),
        ("a.txt", "a" + " -" * 50_000 + "x\nb", "100,002 characters"),
        ("a.xml", "<names><name>otter</name></names>", "markup"),
        ("a.pbtxt", "item {\n id: 1\n name: 'otter'\n}", "markup"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, text)


def test_unquoted_commas_do_not_merge_groups(tmp_path):
    (file := tmp_path / "groups.csv").write_text("class,group\npear,food, fruit\nham,food, meat")
    with pytest.raises(InputError, match="3 cells.*quotes"):
        read_pairs(file, "class", "group")


def test_camel_case_is_split_but_brands_are_not():
    split = ["Writing On Board", "Push Ups", "Yo Yo", "red Apple"]
    assert [plain(name.replace(" ", "")) for name in split] == split
    kept = ["McDonald", "DeLorean", "WiFi", "iPod", "eBay", "macOS", "SUVs", "AN 88"]
    assert list(map(plain, kept)) == kept


def test_wordnet_ids_are_looked_up_as_timm_does():
    from timm.data import ImageNetInfo

    lemmas = ImageNetInfo().label_descriptions(as_dict=True)
    assert list(map(plain, lemmas)) == [plain(text.split(", ")[0]) for text in lemmas.values()]


def test_listing_names_imports_no_model_library_and_leaves_pillow_alone(tmp_path):
    (tmp_path / "ids.txt").write_text("n02980441")
    code = (
        "import sys; from PIL import Image; limit = Image.MAX_IMAGE_PIXELS\n"
        "from vocabtool.files.folders import list_names\n"
        "assert list_names('ids.txt') == [{'name': 'n02980441', 'words': 'castle'}]\n"
        "assert not {'torch', 'timm'} & set(sys.modules) and Image.MAX_IMAGE_PIXELS == limit"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
