import pytest

from rosenblatt.files.batches import InputError

CHINESE = ["很快，好吃，味道足", "送得太慢了", "分量很大，下次再来"]
WESTERN = ["crème brûlée", "São Paulo", "it’s 5 €"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("plain_rows", [0, 200])
@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("utf-8", ["25°C", "£5", "Faë Tüsî"]),
        ("utf-8", ["a\0 é", "\x1b[31m👩‍🔧", "ʤ"]),
        ("utf-8-sig", CHINESE),
        ("utf-16", CHINESE),
        ("utf-16-le", CHINESE),
        ("utf-16-le", ["ascii"]),
        ("utf-16-be", WESTERN),
        ("gbk", CHINESE),
        ("cp1252", WESTERN),
    ],
)
def test_encoding_is_found_however_late_it_shows(read, encoding, texts, plain_rows):
    rows = [["0", "plain"]] * plain_rows + [["1", text] for text in texts] * 600
    content = "".join(",".join(row) + "\n" for row in [["label", "text"], *rows])
    table = read(content.encode(encoding))
    assert (table.names, table.rows) == (["label", "text"], rows)


def test_a_named_encoding_is_used(read):
    assert read("x,y\n1,да\n".encode("cp1251"), encoding="cp1251").rows == [["1", "да"]]
    with pytest.raises(InputError, match="not the name of a text encoding"):
        read("x\n", encoding="hex")


def test_a_change_of_encoding_is_refused_with_its_line(read, small_blocks):
    with pytest.raises(InputError, match=r"line 5002: the text is not UTF-8.*--encoding"):
        read(("x,y\n" + "1,café\n" * 5000).encode() + "2,café\n".encode("cp1252"))


@pytest.mark.parametrize("content", [bytes(range(256)) * 4, bytes(100)])
def test_other_bytes_are_refused(read, content):
    with pytest.raises(InputError, match="not text"):
        read(content)
