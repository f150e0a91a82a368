from support import store_resource

from memgraph import Memory


def test_with_embeddings_the_guard_knows_a_retry_in_other_words(store, model):
    impact = {"target": "NEW fleet", "dead_end": "A warning lamp in the vehicle is ignored by doctors"}
    retry = "Physicians overlook an alert light in the car"
    with Memory(store, options=model) as memory:
        memory.call("state_record", {"title": "Ran a trial", "impacts": [impact]})
        memory.call("graph_backfill_embeddings")
        assert "Dead end" in store_resource(memory, "Decision", retry, rationale=retry).text
    with Memory(store, options={"MEMGRAPH_EMBEDDINGS": "off"}) as memory:
        assert "Dead end" not in memory.call("state_record", {"title": retry, "none": "a plan"}).text


def test_small_words_of_other_languages_are_no_resemblance(memory):
    impact = {"target": "NEW Suche", "dead_end": "Der Index verdoppelt die Schreibzeit und wird nicht genutzt"}
    memory.call("state_record", {"title": "Suche mit Trigrammen", "impacts": [impact]})
    other = "Der Export wird mit einem Knopf gestartet und nicht automatisch"
    assert not memory.call("memory_prime", {"prompt": other}).memories
    assert "Dead end" not in memory.call("state_record", {"title": other, "none": "ein Plan"}).text
    assert "Dead end" in memory.call("state_record", {"title": "Ein Trigramm-Index", "none": "ein Plan"}).text
