import shutil

from support import store_resource

from memgraph import Memory


def prepare(memory):
    store = memory._session.settings.store
    branch = shutil.copytree(store, store.with_name("branch"), ignore=shutil.ignore_patterns(".cache"))
    with Memory(branch) as other:
        store_resource(other, "Person", "Ada", role="lead")
    store_resource(memory, "Person", "Ada", role="intern")
    shutil.copytree(branch, store, ignore=shutil.ignore_patterns(".cache"), dirs_exist_ok=True)
    commit = store_resource(memory, "Person", "Bo").commit["id"]
    return {
        "memory_settle_conflict": {"node": "Ada", "keep": "other"},
        "graph_revert": {"commit": commit},
        "graph_show_commit": {"commit": commit},
        "edge_get_revisions": {"edgeId": memory.recall("Ada").links[0].link},
    }
