import pytest

from memgraph.text.decode import decode, decode_unicode, encode_like, encoding_of, is_guess, unicode_encoding_of

NOTE = "---\ndistilled: false\n---\n## Log\n- Decision: {}\n  rationale: it is cheaper for the team\n"
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë moved to the café", "cp1252"),
        ("Müller prüft die Größe", "cp1252"),
        ("It’s done, and costs £5", "cp1252"),
        ("Spotkanie w Łodzi, bo tam mieszka większość zespołu", "cp1250"),
        ("Платёжный сервис упал вчера", "cp1251"),
        ("Καλημέρα κόσμε, τι κάνεις", "cp1253"),
        ("東京の事務所に移ります", "shift_jis"),
        ("我们决定使用数据库来保存记忆", "gbk"),
        ("데이터베이스를 사용하기로 결정했다", "euc_kr"),
    ],
)
def test_a_note_in_a_code_page_is_read_and_known_to_be_a_guess(text, encoding):
    data = NOTE.format(text).encode(encoding)
    assert decode(data) == NOTE.format(text)
    assert is_guess(encoding_of(data))


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("detect", [encoding_of, unicode_encoding_of])
def test_unicode_is_read_and_written_back_byte_for_byte(encoding, mark, detect):
    text = NOTE.format("Zoë 李 🙂")
    data = (mark + text).encode(encoding)
    assert decode(data, detect(data)) == text
    assert encode_like(text, data, detect(data)) == data


@pytest.mark.parametrize(
    "text",
    ["", "a", "BM25 ranks café first", "a+AGE- ~{<:Ky2;~}", '<meta charset="latin-1"> Zoë', "a " * 150_000 + "é"],
    ids=range(6),
)
def test_utf8_that_looks_like_something_else_stays_utf8(text):
    assert decode(text.encode()) == text
    assert not is_guess(encoding_of(text.encode()))


def test_a_unicode_format_is_never_guessed_at():
    assert decode_unicode(b"a\r\nb\rc\r\r\n") == "a\nb\nc\n"
    with pytest.raises(UnicodeError):
        decode_unicode("name = 'Zoë'".encode("cp1252"))


@pytest.mark.parametrize("text", ["hello there world", NOTE.format("Use the queue"), "C:\\temp ~/notes\r\n" * 50])
def test_plain_ascii_is_utf8_and_no_guess(text):
    assert encoding_of(text.encode()) == "utf-8"
