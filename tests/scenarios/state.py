from memgraph.runtime.registry import all_operations


def prepare(memory):
    memory.call("state_record", all_operations()["state_record"].example)
    return {"state_reconcile": {}, "state_pending": {}}
