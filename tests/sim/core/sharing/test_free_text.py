"""Paths and secrets are found wherever they stand, and arithmetic and ordinary words are left alone."""

import time

import numpy as np
import pytest
from playhead.sim import play
from playhead.sim.core.sharing.cleaner import Cleaner

KEY = "q7Zp41xw90Lk"


@pytest.mark.parametrize(
    "text",
    [
        *("2/np.log(3)", "-1/math.log(p)", "gain/jnp.log(n)", "a /b/np.log(2)", "size/reply.json()", "bits/np.log"),
        *("x ./y", "x ./y./z", "u ./np.log(v)", "3 m/s.so it stops", "30 km/h.so it stops", "step 2/3.py"),
        *("f(x)/mean/count", "E[x]/var/n", "a /var/n", "</p>", "**up**/down/left", "9m/s/s", "POST /v1/chat/send"),
        *("https://example.org/home/about/us", "tcp://localhost:5555", "up/home/left/right"),
        *(
            "token: left",
            "{'token': 'Hello', 'key': 'ArrowLeft'}",
            "token=50256",
            "next_token: 31373",
            "key: hazard_12",
        ),
        *("max_tokens=4096", "obs_key=lidar16x2", "api_key: missing", "the key: direction", "key = 0.12345678"),
    ],
)
def test_words_and_arithmetic_stay(text):
    assert Cleaner().text(text) == text


@pytest.mark.parametrize("path", ["/home/jo/runs/a.zip", "/big/jo/a.zip", r"C:\Users\jo\a.zip", "~/jo/a.zip"])
@pytest.mark.parametrize("form", ["**{}**", "_{}_", "<{}>", r"'Failed:\n{}'", "[Errno 2]{}", "cc -I{} x", "(see){}"])
def test_a_path_is_found_whatever_stands_before_it(path, form):
    assert Cleaner().text(form.format(path)) == form.format("a.zip")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (r"\Users\jo\runs\a.zip", "a.zip"),
        (r"at \lab\jo\a.zip", "at a.zip"),
        ("cc -I/home/jo/include", "cc -Iinclude"),
        ("\x1b[1m/home/jo/runs", "\x1b[1mruns"),
        ("找不到/data/jo/runs", "找不到runs"),
        ("**/home/jo**", "**~**"),
        ("<exp/jo/a.zip> ./jo/runs ./a.zip", "<a.zip> runs a.zip"),
        ("sqlite:////home/jo/o.db and sftp://jo@box/srv/jo/a.zip", "o.db and a.zip"),
        ("http://localhost:8888/tree/home/jo/lab/a.ipynb", "http://localhost:8888/tree/a.ipynb"),
    ],
)
def test_other_spellings_of_a_path(text, left):
    assert Cleaner().text(text) == left


@pytest.mark.parametrize(
    "form",
    ["OPENAI_KEY={}", "MY_TOKEN={}", "f(token='{}')", '{{"token": "{}"}}', r"{{\"key\": \"{}\"}}", "token: {}, next"],
)
def test_a_key_is_found_by_its_name(form):
    assert Cleaner().text(form.format(KEY)) == form.format("***")


@pytest.mark.parametrize("form", ["api_key: {}", "x-api-key: {} sent", "--api-key {}", "password = {}", "WANDB_KEY={}"])
def test_a_sure_name_hides_even_a_word(form):
    assert Cleaner().text(form.format("plum")) == form.format("***")


@pytest.mark.parametrize(
    ("keyword", "shared"),
    [
        ("db=sqlite:////home/jo/o.db", "db=o.db"),
        ("at=sftp://jo:pw@box/srv/jo/a.zip", "at=a.zip"),
        ("save_to=jo/runs,logdir=jo/x,resume_from=jo/y", "save_to=runs,logdir=x,resume_from=y"),
        ('cfg={"/home/jo/a":1,"/home/al/a":2}', 'cfg={"a":1,"a (2)":2}'),
        ('cfg={"api_key":12345678,"max_tokens":4096}', 'cfg={"api_key":"***","max_tokens":4096}'),
        ("prompt=read /home/jo/a.txt", "prompt=read a.txt"),
        *[(same, same) for same in ("sep=/", "data_share=1/3", "metric=eval/return", "url=tcp://box:1/a")],
    ],
)
def test_keywords(keyword, shared):
    assert Cleaner().agent(f"m:a,{keyword}") == f"m:a,{shared}"


def test_facts_and_extras_lose_their_secrets_and_keep_the_rest():
    run = play("stacky/original", "random")
    kept = {"max_tokens": 4096, "eos_token": "<|endoftext|>", "key": "left", "token_id": 50256, "use_auth": True}
    private = {"token": KEY, "wandb_key": "plum", "user": "jo", "user_name": "Jo Lee", "api_key": 12345678}
    run.info = {"error": f"{KEY} is refused", "config": kept | private | {"save_to": "jo/runs"}}
    numbers = {"/home/jo/a/q.pt": np.array(1.0), "/home/jo/b/q.pt": np.array(2.0), "eval/return": np.array(3.0)}
    run.extras = {
        0: {"token": np.array("Zx81kkq0Pa"), "raw": np.array(b"\xff /home/jo/runs/a.zip"), **numbers},
        1: {"token": np.array("forward"), "user": np.array("Go on")},
        2: {"token": np.array([123456789, 50256])},
    }
    shared = Cleaner().run(run)
    config = kept | dict.fromkeys(private, "***") | {"save_to": "runs"}
    assert shared.info == {"error": "*** is refused", "config": config}
    assert [{name: array.tolist() for name, array in each.items()} for each in shared.extras.values()] == [
        {"token": "***", "raw": b"\xff a.zip", "q.pt": 1, "q.pt (2)": 2, "eval/return": 3},
        {"token": "forward", "user": "Go on"},
        {"token": [123456789, 50256]},
    ]


@pytest.mark.parametrize("piece", ["a/", "*/a", "\\ab", "key:", "_", "a.", "token ", "/home/"])
def test_a_long_text_takes_no_long_time(piece):
    start_s = time.process_time()
    Cleaner().text("key= ./ " + piece * 5000)
    assert time.process_time() - start_s < 3
