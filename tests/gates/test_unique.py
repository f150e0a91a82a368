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
