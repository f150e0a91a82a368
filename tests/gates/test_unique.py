"""The Unique gate refuses only real repeats."""

import pytest
from support import concept, connect, store_resource

from memgraph import Memory
from memgraph.errors import Refused

WHY = "A minor release broke the nightly build twice last month"


def unique(result):
    return " ".join(remark["message"] for remark in result.remarks if "Unique" in remark["heading"])


def decide(memory, title, text):
    return memory.batch([concept(title, "decision", text), connect("$0.id", "Harbour", "affects")], "Decided")


@pytest.fixture
def embedded(memory, store, model):
    store_resource(memory, "Project", "Harbour")
    with Memory(store, options=model) as with_model:
        with_model.call("graph_backfill_embeddings")
        yield with_model


@pytest.mark.parametrize(
    ("model_name", "key", "names"),
    [
        ("Person", "description", ("Ada Okafor", "Bo Lindqvist")),
        ("Technology", "description", ("Netlify", ".netlify")),
        ("Decision", "rationale", ("Pin lodash", "Pin webpack")),
        ("Decision", "rationale", ("Pin lodash", "Vendor the compiler")),
        ("Decision", "rationale", ("要缓存结果", "不要缓存结果")),
        ("Decision", "rationale", ("要", "不要")),
    ],
)
def test_two_things_with_one_text_are_both_stored(memory, model_name, key, names):
    assert len({store_resource(memory, model_name, name, **{key: WHY}).id for name in names}) == 2


def test_two_decisions_with_one_understanding_are_both_stored_but_a_repeat_is_not(harbour):
    assert decide(harbour, "Pin lodash", WHY).commit
    assert decide(harbour, "Pin webpack", WHY).commit
    with pytest.raises(Refused, match="Unique"):
        decide(harbour, "Pinning lodash", WHY)


@pytest.mark.parametrize(
    "names",
    [
        ("Indent with tabs rather than spaces", "Indent with spaces instead of tabs"),
        ("Cache reads", "Do not cache reads"),
        ("Migrate before we deploy", "Deploy before we migrate"),
        ("Tabs statt Leerzeichen", "Leerzeichen statt Tabs"),
    ],
)
def test_a_reversal_is_stored_and_pointed_out(harbour, names):
    assert not unique(decide(harbour, names[0], WHY))
    assert "seems to reverse" in unique(decide(harbour, names[1], WHY))


def test_a_reversal_is_no_repeat_to_the_model_either(embedded):
    decide(embedded, "Indentation", "We indent all source files with tabs rather than spaces")
    said = unique(decide(embedded, "Indentation style", "We indent all source files with spaces rather than tabs"))
    assert "seems to reverse" in said


def test_a_model_of_english_has_no_say_on_korean(embedded):
    texts = {
        "결제 재시도": "결제가 실패하면 세 번까지 다시 시도한다",
        "로그 보관": "접속 기록은 구십 일 동안 보관한 뒤 삭제한다",
        "배포 일정": "금요일 오후에는 운영 서버에 배포하지 않는다",
        "이미지 압축": "사진은 올리기 전에 휴대폰에서 크기를 줄인다",
    }
    assert [unique(decide(embedded, *entry)) for entry in texts.items()] == [""] * len(texts)


def test_two_labels_that_say_one_thing_get_a_warning(embedded):
    store_resource(embedded, "Preference", "Prefers tabs for indentation")
    assert not unique(store_resource(embedded, "Preference", "Write commit messages in the imperative"))
    assert "Prefers tabs" in unique(store_resource(embedded, "Preference", "Indent with tab characters"))
    store_resource(embedded, "Person", "Maria Garcia Lopez")
    assert not unique(store_resource(embedded, "Person", "Mario Garza Lopes"))


@pytest.mark.parametrize(
    "names",
    [
        ("Allow force pushes on release branches", "Forbid force pushes on release branches"),
        ("Run migrations before the deploy", "Run migrations after the deploy"),
        ("Retries are safe for payments", "Retries are unsafe for payments"),
        ("Turn telemetry on for beta users", "Turn telemetry off for beta users"),
        ("Increase the worker pool size", "Decrease the worker pool size"),
        ("The API must be versioned", "The API mustn't be versioned"),
        ("Tests laufen mit Netzwerk im Container", "Tests laufen ohne Netzwerk im Container"),
        ("Dùng bộ nhớ đệm cho bản xem trước", "Không dùng bộ nhớ đệm cho bản xem trước"),
        ("用制表符而不是空格", "用空格而不是制表符"),
        ("スペースよりタブを使う", "タブよりスペースを使う"),
        ("미리보기에 캐시를 사용한다", "미리보기에 캐시를 사용하지 않는다"),
    ],
)
def test_opposites_and_other_languages_reverse_too(memory, names):
    store_resource(memory, "Decision", names[0], rationale=WHY)
    assert "seems to reverse" in unique(store_resource(memory, "Decision", names[1], rationale=WHY))


@pytest.mark.parametrize(
    "names",
    [
        ("Keep logs in the IT bucket", "Keep logs in the US bucket"),
        ("Ignore src/build in lint", "Ignore build/src in lint"),
        ("Alert if any replica lags", "Alert if all replicas lag"),
        ("Admins can export data", "Admins should export data"),
        ("Copy backups to Frankfurt", "Copy backups from Frankfurt"),
        ("Bán hàng qua ứng dụng", "Bàn hàng qua ứng dụng"),
    ],
)
def test_one_small_word_makes_another_decision(memory, names):
    assert len({store_resource(memory, "Decision", name, rationale=WHY).id for name in names}) == 2


def test_a_preference_in_other_words_gets_a_warning(embedded):
    store_resource(embedded, "Preference", "Prefers dark colour themes in the editor")
    assert not unique(store_resource(embedded, "Preference", "Prefers vim keybindings in the editor"))
    store_resource(embedded, "Preference", "Always ask before deleting files")
    assert "Always ask" in unique(store_resource(embedded, "Preference", "Get confirmation prior to removing any file"))
