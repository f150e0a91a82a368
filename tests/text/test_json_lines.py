from memgraph.text.json_lines import objects_in


def test_a_bad_line_of_a_log_hides_no_other():
    lines = ['{"a": 1}{"a": 2}\n', "\n", '{"a": \n', "[" * 100_000, "7\n", '\ufeff{"a": 3},\x1a']
    damaged = []
    assert [row["a"] for row in objects_in(lines, damaged)] == [1, 2, 3]
    assert damaged == [3, 4, 5]
